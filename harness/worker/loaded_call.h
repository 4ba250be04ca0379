/* Where a worker makes its calls: a plan, its buffers, and the traps around them. */
#ifndef HARNESS_WORKER_LOADED_CALL_H
#define HARNESS_WORKER_LOADED_CALL_H

#include "core/executor.h"
#include "harness/worker/footprint.h"
#include "harness/worker/protocol.h"

/* All zero, nothing is loaded. */
typedef struct {
    plan_executor executor;
    placement where;
    uint32_t aligned_roles;
    bool interrupts_threads, keeps_pages;
    bool has_inputs;       /* they have been copied in at least once */
    int shortage;          /* as in a reply */
    footprint before_load; /* under PLACE_HOLLOW */
    void *shared[SHARED_TENSORS];
    size_t shared_bytes[SHARED_TENSORS];
    bool is_kept[SHARED_TENSORS];     /* by map_and_keep() */
    segsum_buffer rooms[MAX_BUFFERS]; /* each buffer with its guard zones */
} loaded_call;

/* Closes the descriptors. */
segsum_status call_load(loaded_call *loaded, plugin_device *device, const worker_order *order,
                        const int descriptors[SHARED_TENSORS], char *message);
void call_unload(loaded_call *loaded);

/* Fills every buffer that a kernel writes. */
segsum_status call_poison(loaded_call *loaded, call_filling filling, char *message);
/* Carries out ORDER_RUN. */
segsum_status call_run(loaded_call *loaded, call_filling filling, worker_reply *reply);

#endif
