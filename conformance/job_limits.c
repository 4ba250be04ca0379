#include "conformance/job_limits.h"

#include "base/allowance.h"

#include <math.h>
#include <stdio.h>
#include <sys/param.h>
#include <unistd.h>

/* A case takes several times its own bytes: the worker has a copy between guard pages, and the
 * judge has the last right output and its totals. */
enum { BYTES_PER_CASE_BYTE = 4 };
/* What a job and its worker keep for later cases. */
enum { KEPT_BYTES = 256 << 20 };

/* Those of a job's tensors, its spare ones and its worker. */
enum { DESCRIPTORS_PER_JOB = 32 };
/* Of all the workers together. A container often allows only a few thousand. */
enum { MOST_THREADS = 1024 };

/* Less work than either of these is not worth another worker. So a few cases that are meant to
 * follow one another do so. */
enum { LEAST_CASES_PER_JOB = 32, LEAST_BYTES_PER_JOB = 4 << 20 };

/* Two workers would only take turns on a real device, and share its memory. A debugger has one
 * terminal. */
static int default_count(const implementation *impl) {
    const segsum_device_kind kind = impl->facts.kind;
    const bool is_on_host = kind == SEGSUM_KIND_CPU || kind == SEGSUM_KIND_SIMULATED ||
                            (kind == SEGSUM_KIND_UNKNOWN && !impl->facts.has_own_memory);
    return is_on_host && !impl->settings->wrap ? allowed_cpu_count() : 1;
}

/* With PyTorch it is hundreds of megabytes. */
static size_t worker_bytes(const implementation *impl) {
    char path[64];
    long pages = 0;
    snprintf(path, sizeof path, "/proc/%d/statm", (int)impl->worker.pid);
    scan_file(path, "%*d %ld", &pages);
    return (size_t)pages * (size_t)getpagesize();
}

job_limits limit_jobs(const implementation *impl, int wanted, size_t max_bytes, size_t case_count,
                      double case_bytes) {
    /* Half of the memory is for the jobs themselves, and half for their cases. */
    const size_t half = max_bytes / 2;
    const double bounds[] = {
        wanted ? wanted : default_count(impl),
        (double)case_count / LEAST_CASES_PER_JOB + case_bytes / LEAST_BYTES_PER_JOB,
        (double)half / (double)(worker_bytes(impl) + KEPT_BYTES),
        (double)sysconf(_SC_OPEN_MAX) / DESCRIPTORS_PER_JOB - 1,
        (double)MOST_THREADS / (impl->facts.has_own_memory ? 1 : MAX(impl->facts.thread_count, 1)),
    };
    double least = INFINITY;
    for (size_t i = 0; i < COUNT_OF(bounds); i++)
        least = fmin(least, bounds[i]);
    const int count = MAX((int)least, 1);
    return (job_limits){count, half / BYTES_PER_CASE_BYTE / (size_t)count,
                        half / BYTES_PER_CASE_BYTE};
}
