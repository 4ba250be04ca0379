/* For LD_PRELOAD: a machine with less room than this one. CRAMPED_ROOT is a folder that stands in
 * for /proc and /sys. The allocation numbered CRAMPED_ALLOCATION fails, and leaves a file to say
 * so; the workers' allocations do not count. */
#include <segsum/plugin.h>

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// NOLINTBEGIN(bugprone-reserved-identifier, readability-inconsistent-declaration-parameter-name)
void *__libc_malloc(size_t bytes);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t bytes);

static long allocations_before_failure = -1;
static pid_t cramped_process;

__attribute__((constructor)) static void begin(void) {
    const char *number = getenv("CRAMPED_ALLOCATION");
    allocations_before_failure = number ? strtol(number, NULL, 10) : -1;
    cramped_process = getpid();
    unsetenv("CRAMPED_ALLOCATION");
}

static bool fails(void) {
    if (allocations_before_failure-- != 0 || getpid() != cramped_process)
        return false;
    close(creat("allocation-failed", 0600));
    errno = ENOMEM;
    return true;
}

SEGSUM_EXPORT void *malloc(size_t bytes) {
    return fails() ? NULL : __libc_malloc(bytes);
}

SEGSUM_EXPORT void *calloc(size_t count, size_t size) {
    return fails() ? NULL : __libc_calloc(count, size);
}

SEGSUM_EXPORT void *realloc(void *memory, size_t bytes) {
    return fails() ? NULL : __libc_realloc(memory, bytes);
}

SEGSUM_EXPORT FILE *fopen(const char *path, const char *mode) {
    FILE *(*const real_fopen)(const char *, const char *) = dlsym(RTLD_NEXT, "fopen");
    const char *root = getenv("CRAMPED_ROOT");
    const bool is_moved = root && (strstr(path, "/proc/") == path || strstr(path, "/sys/") == path);
    char moved[PATH_MAX];
    snprintf(moved, sizeof moved, "%s%s", is_moved ? root : "", path);
    return real_fopen(moved, mode);
}
// NOLINTEND(bugprone-reserved-identifier, readability-inconsistent-declaration-parameter-name)
