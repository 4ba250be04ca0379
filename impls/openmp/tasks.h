#ifndef OPENMP_TASKS_H
#define OPENMP_TASKS_H

#include <stdbool.h>
#include <stdint.h>

/* Returns false if it met an invalid index. */
typedef bool task_function(const void *context, int64_t index);

/* Runs tasks 0 to task_count - 1 in any order, and returns whether all of them returned true. */
bool run_tasks(task_function *task, const void *context, int64_t task_count, int thread_count);

#endif
