/* What this process may use. In a container or a batch job it is less than the machine has. */
#ifndef BASE_ALLOWANCE_H
#define BASE_ALLOWANCE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The CPUs that it may run on, however briefly. */
int reachable_cpu_count(void);
/* Those that its control group's quota lets it keep busy, and at least 1. */
int allowed_cpu_count(void);

/* The least of the machine's memory, its control group's limit, `ulimit -v` and `ulimit -d`. */
size_t allowed_memory_bytes(void);

/* How many processes the system has killed for lack of memory since it started. */
int64_t out_of_memory_kill_count(void);

/* Reads the first line that matches `format`, which has one conversion, into `value`. */
bool scan_file(const char *path, const char *format, void *value);

#endif
