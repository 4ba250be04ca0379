/* A context's devices, and the turns that threads take on them. */
#ifndef CORE_LIBRARY_CONTEXT_H
#define CORE_LIBRARY_CONTEXT_H

#include "core/executor.h"
#include "core/library/process.h"

#include <pthread.h>
#include <stdatomic.h>

enum { MAX_CONTEXT_DEVICES = 3 }; /* a GPU, openmp and serial */

struct segsum_context {
    atomic_int holders;    /* whoever opened it, and each prepared call */
    atomic_int fork_count; /* of the process that last used it */
    pthread_mutex_t turn;
    bool has_faulted;
    bool was_torn; /* by a fork during another thread's turn, which will never end */
    int device_count;
    plugin_device devices[MAX_CONTEXT_DEVICES]; /* the preferred one first */
    plugin_record *plugins[MAX_CONTEXT_DEVICES];
    plugin_visit visits[MAX_CONTEXT_DEVICES]; /* of the present turn */
};

/* Waits for this thread's turn. `device` is the one that it needs, or NULL if it will choose. Only
 * a success is followed by context_leave(). */
segsum_status context_enter(segsum_context *context, const plugin_device *device,
                            segsum_error *error);

/* Ends the turn, in which `device` gave `status` and, for a failure, `message`. */
segsum_status context_leave(segsum_context *context, const plugin_device *device,
                            segsum_status status, const char *message, segsum_error *error);

/* Within a turn, sets the plan up on the first device that claims it and has the memory, and
 * uploads the packed inputs. Given an output, it works in the caller's memory where it can. Success
 * or not, executor->device is the last one tried, and executor_release() follows. */
segsum_status context_load(segsum_context *context, const segsum_request *request,
                           const call_plan *plan, void *output, plan_executor *executor,
                           char *message);

/* executor_release() in a turn of its own, which it gets after a fault too. */
void context_release(segsum_context *context, plan_executor *executor);

/* Whether the device's functions may still be called, if only to close it. */
bool context_reaches(segsum_context *context, const plugin_device *device);

#endif
