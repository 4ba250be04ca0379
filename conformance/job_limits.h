/* How many jobs a check can afford, and which cases are too large to run beside others. */
#ifndef CONFORMANCE_JOB_LIMITS_H
#define CONFORMANCE_JOB_LIMITS_H

#include "harness/implementation.h"

typedef struct {
    int count;
    /* Of a case's inputs and output: the most that runs beside other cases, and the most that runs
     * while the other jobs' workers are still there. */
    size_t bytes_beside_cases, bytes_beside_workers;
} job_limits;

/* `wanted` is --jobs, or 0. Takes an implementation whose worker has started, and the number and
 * the bytes of all its cases. */
job_limits limit_jobs(const implementation *impl, int wanted, size_t max_bytes, size_t case_count,
                      double case_bytes);

#endif
