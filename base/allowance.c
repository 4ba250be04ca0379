/* libsegsum compiles this file too, so nothing here may call must(). */
#include "base/allowance.h"

#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

enum { LINE_SIZE = 1024 };

bool scan_file(const char *path, const char *format, void *value) {
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    bool found = false;
    for (char line[LINE_SIZE]; !found && fgets(line, sizeof line, file);)
        found = sscanf(line, format, value) == 1;
    fclose(file);
    return found;
}

/* Infinite if the file is missing, or says "max" or -1. */
static double read_limit(const char *folder, const char *name, const char *format) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    double limit;
    return scan_file(path, format, &limit) && limit > 0 ? limit : INFINITY;
}

/* Each takes the folder of a control group, of version 2 or of version 1. */
typedef double group_limit(const char *folder);

static double memory_of_group(const char *folder) {
    return MIN(read_limit(folder, "memory.max", "%lf"),
               read_limit(folder, "memory.limit_in_bytes", "%lf"));
}

static double cpus_of_group(const char *folder) {
    const double quota =
        MIN(read_limit(folder, "cpu.max", "%lf"), read_limit(folder, "cpu.cfs_quota_us", "%lf"));
    const double period = MIN(read_limit(folder, "cpu.max", "%*s %lf"),
                              read_limit(folder, "cpu.cfs_period_us", "%lf"));
    return period < INFINITY ? quota / period : INFINITY;
}

/* Of the group at `path`, and of those above it. */
static double least_up_from(const char *mount, char *path, group_limit *limit_of) {
    double least = INFINITY;
    for (bool is_top = false; !is_top; path = dirname(path)) {
        char folder[2 * LINE_SIZE];
        snprintf(folder, sizeof folder, "/sys/fs/cgroup%s%s%s", *mount ? "/" : "", mount, path);
        const double limit = limit_of(folder);
        least = MIN(least, limit);
        is_top = strlen(path) <= 1;
    }
    return least;
}

static bool is_in_list(const char *word, char *list) {
    for (const char *next; (next = strsep(&list, ","));)
        if (strcmp(next, word) == 0)
            return true;
    return false;
}

/* A line is NUMBER:CONTROLLERS:PATH. Version 2 names no controllers, and has all in one tree. */
static double least_of_groups(const char *controller, group_limit *limit_of) {
    double least = INFINITY;
    FILE *groups = fopen("/proc/self/cgroup", "re");
    if (!groups)
        return least;
    for (char line[LINE_SIZE]; fgets(line, sizeof line, groups);) {
        char *rest = line;
        strsep(&rest, ":");
        char *controllers = strsep(&rest, ":"), *path = strsep(&rest, "\n");
        if (!path || (*controllers && !is_in_list(controller, controllers)))
            continue;
        const double limit = least_up_from(*controllers ? controller : "", path, limit_of);
        least = MIN(least, limit);
    }
    fclose(groups);
    return least;
}

int reachable_cpu_count(void) {
    cpu_set_t allowed[16] = {0};
    sched_getaffinity(0, sizeof allowed, allowed);
    return MAX(1, CPU_COUNT_S(sizeof allowed, allowed));
}

/* Rounded down: a thread that the quota pauses keeps its whole team waiting. */
int allowed_cpu_count(void) {
    const double quota = least_of_groups("cpu", cpus_of_group);
    const int reachable = reachable_cpu_count();
    return quota < reachable ? MAX(1, (int)quota) : reachable;
}

size_t allowed_memory_bytes(void) {
    struct rlimit addresses, data;
    getrlimit(RLIMIT_AS, &addresses);
    getrlimit(RLIMIT_DATA, &data);
    const size_t installed = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    const size_t own = MIN(installed, MIN(addresses.rlim_cur, data.rlim_cur));
    const double of_group = least_of_groups("memory", memory_of_group);
    return of_group < (double)own ? (size_t)of_group : own;
}

int64_t out_of_memory_kill_count(void) {
    int64_t count = 0;
    scan_file("/proc/vmstat", "oom_kill %" SCNd64, &count);
    return count;
}
