/* Times calls of a loaded plan, or of the device's probe on the same buffers. */
#ifndef HARNESS_WORKER_STOPWATCH_H
#define HARNESS_WORKER_STOPWATCH_H

#include "harness/worker/loaded_call.h"

/* Carries out ORDER_TIME. */
segsum_status stopwatch_time(loaded_call *loaded, const timed_calls *calls, worker_reply *reply);

#endif
