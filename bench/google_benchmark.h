/* Google Benchmark, for C. It decides how many calls to time, and repeats and aggregates them; the
 * calls themselves are timed elsewhere and handed to it as manual time. */
#ifndef BENCH_GOOGLE_BENCHMARK_H
#define BENCH_GOOGLE_BENCHMARK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Call once. Returns the first flag that the library does not take, or NULL. */
const char *gbench_initialise(const char *const *flags, size_t flag_count);

typedef struct {
    int64_t iterations, repetition_index, repetition_count;
    const char *aggregate; /* "mean", "median", "stddev" or "cv"; NULL for one repetition */
    bool is_ratio;         /* and not a time */
    double value;          /* seconds a call */
} gbench_run;

typedef struct {
    double min_seconds;
    int64_t iterations; /* 0: as many as fill min_seconds */
    /* Makes that many calls, and gives the time that they took. False abandons the benchmark. */
    bool (*time_calls)(void *context, int64_t call_count, double *seconds);
    void (*report)(void *context, const gbench_run *run);
    void *context;
} gbench_task;

void gbench_measure(const gbench_task *task);

#ifdef __cplusplus
}
#endif

#endif
