/* Times calls of a loaded plan, or of the read probe on the same buffers. */
#ifndef HARNESS_WORKER_STOPWATCH_H
#define HARNESS_WORKER_STOPWATCH_H

#include "core/executor.h"
#include "harness/worker/host_memory.h"
#include "harness/worker/protocol.h"

/* Make a new one for each plan. */
typedef struct {
    plan_executor *executor;
    int thread_count;
    read_style best_read; /* all zero until the host's probe is first needed */
} stopwatch;

/* Carries out ORDER_TIME. */
segsum_status stopwatch_time(stopwatch *watch, const worker_order *order, double *seconds,
                             char *message);

#endif
