/* A child of fork() has only the thread that forked. Whatever waits for one of the others, such as
 * a driver, a lock or OpenMP's pool, would wait for ever. */
#include "core/library/process.h"

#include "core/error.h"
#include "core/plugin_file.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static plugin_record *_Atomic records;
static int fork_count;

void process_lock(void) {
    pthread_mutex_lock(&lock);
}

void process_unlock(void) {
    pthread_mutex_unlock(&lock);
}

int process_fork_count(void) {
    return fork_count;
}

static void begin_as_child(void) {
    fork_count++;
    const bool was_locked = pthread_mutex_trylock(&lock) != 0;
    lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    for (plugin_record *record = records; record; record = record->next) {
        const bool is_idle_simulator = record->is_simulator && !record->visitors && !was_locked;
        record->is_lost |= record->has_driver && !is_idle_simulator;
    }
}

/* The library may be loaded only after the fork, by a child whose parent has used OpenMP. */
static bool was_forked_without_exec(void) {
    enum { PF_FORKNOEXEC = 0x40 }; /* in the ninth field: see proc(5) */
    char text[256] = "";
    const int file = open("/proc/self/stat", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    const char *name_end = read(file, text, sizeof text - 1) > 0 ? strrchr(text, ')') : NULL;
    close(file);
    unsigned flags = 0;
    return name_end && sscanf(name_end, ") %*c %*d %*d %*d %*d %*d %u", &flags) == 1 &&
           (flags & PF_FORKNOEXEC);
}

__attribute__((constructor)) static void watch_for_forks(void) {
    fork_count = was_forked_without_exec();
    pthread_atfork(NULL, NULL, begin_as_child);
}

static struct openmp_runtime find_openmp(void *scope) {
    return (struct openmp_runtime){dlsym(scope, "omp_get_max_active_levels"),
                                   dlsym(scope, "omp_set_max_active_levels")};
}

segsum_status plugin_record_load(const char *path, plugin_record **record, char *message) {
    const segsum_plugin *table;
    TRY(plugin_load(path, &table, message));
    for (*record = records; *record; *record = (*record)->next)
        if ((*record)->table == table)
            return SEGSUM_OK;

    void *library = dlopen(path, RTLD_NOW | RTLD_NOLOAD);
    *record = library ? malloc(sizeof **record) : NULL;
    if (!*record)
        return SEGSUM_FAIL(message, SEGSUM_OUT_OF_MEMORY, "out of memory");
    **record = (plugin_record){
        .next = records,
        .table = table,
        .runtimes = {find_openmp(library), find_openmp(RTLD_DEFAULT)},
        .has_driver =
            table && table->struct_size > offsetof(segsum_plugin, allocate) && table->allocate,
    };
    records = *record;
    return SEGSUM_OK;
}

segsum_status plugin_record_check(const plugin_record *record, char *message) {
    if (!record->is_lost)
        return SEGSUM_OK;
    return SEGSUM_FAIL(message, SEGSUM_UNAVAILABLE,
                       "its driver was started before this process was forked, and does not work "
                       "in the child; use openmp here, or start the process with exec()");
}

/* GNU OpenMP keeps a pool for each thread, so threads that the child starts get a sound one. The
 * thread that forked has its parent's. With no level allowed, each of its teams is just itself. */
plugin_visit plugin_visit_begin(plugin_record *record) {
    record->visitors++;
    plugin_visit visit = {.limits_openmp = fork_count > 0 && syscall(SYS_gettid) == getpid()};
    for (int i = 0; visit.limits_openmp && i < MAX_OPENMP_RUNTIMES; i++) {
        if (record->runtimes[i].get_levels) {
            visit.levels_before[i] = record->runtimes[i].get_levels();
            record->runtimes[i].set_levels(0);
        }
    }
    return visit;
}

void plugin_visit_end(plugin_record *record, const plugin_visit *visit) {
    for (int i = MAX_OPENMP_RUNTIMES - 1; visit->limits_openmp && i >= 0; i--)
        if (record->runtimes[i].get_levels)
            record->runtimes[i].set_levels(visit->levels_before[i]);
    record->visitors--;
}
