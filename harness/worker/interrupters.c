#include "harness/worker/interrupters.h"

#include <sched.h>
#include <time.h>

static void *keep_waking(void *is_over) {
    while (!atomic_load((atomic_bool *)is_over))
        nanosleep(&(struct timespec){.tv_nsec = 10000}, NULL);
    return NULL;
}

void interrupters_start(interrupters *group) {
    cpu_set_t allowed = {0};
    sched_getaffinity(0, sizeof allowed, &allowed);
    for (int cpu = 0; cpu < CPU_SETSIZE && group->count < MAX_INTERRUPTERS; cpu++) {
        pthread_t *thread = &group->threads[group->count];
        if (!CPU_ISSET(cpu, &allowed) ||
            pthread_create(thread, NULL, keep_waking, &group->is_over) != 0)
            continue;
        cpu_set_t own = {0};
        CPU_SET(cpu, &own);
        pthread_setaffinity_np(*thread, sizeof own, &own);
        group->count++;
    }
}

void interrupters_stop(interrupters *group) {
    atomic_store(&group->is_over, true);
    for (int i = 0; i < group->count; i++)
        pthread_join(group->threads[i], NULL);
}
