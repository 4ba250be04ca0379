/* Ties OpenMP's threads to cores, and no others. A runtime that binds its threads also ties the one
 * that starts it to a core, and every pool that this thread starts later would inherit that. */
#ifndef HARNESS_WORKER_BINDING_H
#define HARNESS_WORKER_BINDING_H

#include <stdbool.h>

/* Before the plugin is loaded: starts the runtime in that library, and sets this thread free again.
 * Returns whether the runtime binds its threads. */
bool bind_openmp(const char *runtime);

/* Moves the calling thread to the core that OpenMP's threads leave for it, without tying it there.
 */
void return_to_own_core(void);

/* The path of the OpenMP runtime that the library which holds `function` is linked with, or NULL.
 */
const char *find_openmp_runtime(void *function);

#endif
