#include "harness/worker/binding.h"

#include <dlfcn.h>
#include <sched.h>
#include <stdlib.h>

static cpu_set_t own_core; /* empty if nothing is bound */

bool bind_openmp(const char *runtime) {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return false;
    const bool user_binds = getenv("OMP_PROC_BIND") || getenv("OMP_PLACES");
    if (!user_binds) {
        setenv("OMP_PROC_BIND", "spread", true);
        setenv("OMP_PLACES", "cores", true);
    }
    /* libgomp reads the variables as it is loaded, and libomp at its first call. */
    void *library = dlopen(runtime, RTLD_NOW);
    int (*get_place)(void) = library ? (int (*)(void))dlsym(library, "omp_get_place_num") : NULL;
    const bool binds = get_place && get_place() >= 0;
    if (!user_binds) {
        unsetenv("OMP_PROC_BIND");
        unsetenv("OMP_PLACES");
    }
    if (binds)
        sched_getaffinity(0, sizeof own_core, &own_core);
    sched_setaffinity(0, sizeof allowed, &allowed);
    return binds;
}

void return_to_own_core(void) {
    cpu_set_t allowed;
    if (CPU_COUNT(&own_core) > 0 && sched_getaffinity(0, sizeof allowed, &allowed) == 0 &&
        sched_setaffinity(0, sizeof own_core, &own_core) == 0)
        sched_setaffinity(0, sizeof allowed, &allowed);
}

const char *find_openmp_runtime(void *function) {
    Dl_info found;
    void *library =
        dladdr(function, &found) ? dlopen(found.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    void *entry = library ? dlsym(library, "GOMP_parallel") : NULL; /* every runtime has it */
    return entry && dladdr(entry, &found) ? found.dli_fname : NULL;
}
