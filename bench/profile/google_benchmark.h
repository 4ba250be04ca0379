/* Google Benchmark, for C. It is a module of its own, so that only `segsum profile` loads that
 * library and C++'s. */
#ifndef BENCH_PROFILE_GOOGLE_BENCHMARK_H
#define BENCH_PROFILE_GOOGLE_BENCHMARK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
    TIMED_BY_HOST,   /* the library's own clock, with the CPU time of every thread beside it */
    TIMED_BY_DEVICE, /* the seconds that call() gives */
    TIMED_BY_MODEL,  /* likewise, for one call, since a model gives the same each time */
} benchmark_clock;

/* The library runs a benchmark in batches of calls, each of which is these three steps. A step
 * returns NULL, or an error that ends the batch. */
typedef struct {
    const char *(*prepare)(void *benchmark, size_t *bytes_a_call);
    const char *(*call)(void *benchmark, int64_t count,
                        double *seconds); /* the one that is timed */
    const char *(*verify)(void *benchmark);
} benchmark_steps;

typedef struct {
    /* Takes its flags out of the words, the first of which is the program. Returns how many are
     * left. It exits the process, with status 0, on some values that it refuses. */
    int (*initialise)(int word_count, char **words);
    void (*add_context)(const char *key, const char *value);
    void (*add)(const char *name, benchmark_clock clock, const benchmark_steps *steps,
                void *benchmark);
    /* Returns how many benchmarks its filter selects. */
    size_t (*run)(void);
} google_benchmark;

__attribute__((visibility("default"))) extern const google_benchmark segsum_google_benchmark;

#ifdef __cplusplus
}
#endif

#endif
