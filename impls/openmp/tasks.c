/* The only place where threads start. */
#include "tasks.h"

bool run_tasks(task_function *task, const void *context, int64_t task_count, int thread_count) {
    bool valid = true;
    /* Even a parallel region of one thread costs more than a small call does. */
    if (thread_count == 1 || task_count == 1) {
        for (int64_t index = 0; index < task_count; index++)
            valid &= task(context, index);
        return valid;
    }
    /* A static schedule gives a thread the same memory on every call: its own cache and node. */
#pragma omp parallel for schedule(static) num_threads(thread_count) reduction(&& : valid)
    for (int64_t index = 0; index < task_count; index++)
        valid = task(context, index) && valid;
    return valid;
}
