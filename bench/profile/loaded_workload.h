/* A workload on a device that this very process has opened. No worker stands between them, so a
 * kernel's crash is segsum's. */
#ifndef BENCH_PROFILE_LOADED_WORKLOAD_H
#define BENCH_PROFILE_LOADED_WORKLOAD_H

#include "bench/workload.h"
#include "core/executor.h"

/* All zero, nothing is loaded. Not to be copied. */
typedef struct {
    const workload *chosen;
    built_workload built;
    plan_executor executor;
    bool has_right_output;
    uint64_t right_digest; /* of that output */
} loaded_workload;

/* Each leaves in `message` why it did not pass. A skip says nothing against the kernel. */

/* In place of what was loaded: builds it, verifies calls on it, and leaves it on the device. */
verdict workload_load(loaded_workload *loaded, plugin_device *device, const workload *chosen,
                      size_t max_bytes, char *message);
void workload_unload(loaded_workload *loaded);

/* Spoils the output, so that only later calls can make it right. */
verdict loaded_poison_output(loaded_workload *loaded, char *message);
/* Makes the calls and waits for them. Sets `seconds` if the plugin has a timer. */
verdict loaded_call(loaded_workload *loaded, int64_t count, double *seconds, char *message);
verdict loaded_verify_output(loaded_workload *loaded, char *message);

#endif
