/* The library's only global state: what threads and fork() force all contexts to share. */
#ifndef CORE_LIBRARY_PROCESS_H
#define CORE_LIBRARY_PROCESS_H

#include "core/device.h"

/* Devices are opened and closed by one thread at a time, since a driver's first look for its
 * devices is seldom safe for two. These may nest. */
void process_lock(void);
void process_unlock(void);

/* Rises in the child of each fork(). */
int process_fork_count(void);

enum { MAX_OPENMP_RUNTIMES = 2 }; /* the plugin's own, and one of the program's that overrides it */

/* A loaded plugin. Like the plugin, it lasts as long as the process. */
typedef struct plugin_record {
    struct plugin_record *next;
    const segsum_plugin *table;
    struct openmp_runtime {
        int (*get_levels)(void);
        void (*set_levels)(int levels);
    } runtimes[MAX_OPENMP_RUNTIMES];
    _Atomic int visitors; /* threads that are in its code */
    bool has_driver;      /* whose threads and devices a child does not inherit */
    bool is_simulator;
    bool is_lost; /* to this process, by a fork: none of its functions may be called */
} plugin_record;

/* Needs the lock. */
segsum_status plugin_record_load(const char *path, plugin_record **record, char *message);

/* Every use of a plugin's functions lies between these two, on one thread. */
typedef struct {
    bool limits_openmp;
    int levels_before[MAX_OPENMP_RUNTIMES];
} plugin_visit;
plugin_visit plugin_visit_begin(plugin_record *record);
void plugin_visit_end(plugin_record *record, const plugin_visit *visit);

/* SEGSUM_UNAVAILABLE if it is lost. */
segsum_status plugin_record_check(const plugin_record *record, char *message);

#endif
