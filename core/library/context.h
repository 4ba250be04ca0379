/* A context's devices, and the turns that threads take on them. */
#ifndef CORE_LIBRARY_CONTEXT_H
#define CORE_LIBRARY_CONTEXT_H

#include "core/executor.h"

#include <pthread.h>
#include <stdatomic.h>

enum { MAX_CONTEXT_DEVICES = 3 }; /* a GPU, openmp and serial */

struct segsum_context {
    atomic_int holders; /* whoever opened it, and each prepared call */
    pthread_mutex_t turn;
    bool has_faulted;
    int device_count;
    plugin_device devices[MAX_CONTEXT_DEVICES]; /* the preferred one first */
};

/* Waits for this thread's turn. Only a success is followed by context_leave(). */
segsum_status context_enter(segsum_context *context, segsum_error *error);

/* Ends the turn, in which `device` gave `status` and, for a failure, `message`. */
segsum_status context_leave(segsum_context *context, const plugin_device *device,
                            segsum_status status, const char *message, segsum_error *error);

/* Within a turn, sets the plan up on the first device that claims it and has the memory, and
 * uploads the packed inputs. Given an output, it works in the caller's memory where it can. Success
 * or not, executor->device is the last one tried, and executor_release() follows. */
segsum_status context_load(segsum_context *context, const segsum_request *request,
                           const call_plan *plan, void *output, plan_executor *executor,
                           char *message);

#endif
