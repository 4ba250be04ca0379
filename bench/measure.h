/* Times every workload on every implementation, in rounds (docs/guides/timing.md). */
#ifndef BENCH_MEASURE_H
#define BENCH_MEASURE_H

#include "bench/rounds.h"
#include "reports/bench_results.h"

/* Zero for each default. */
typedef struct {
    bool cold;
    int32_t repetitions;
    /* For each repetition: */
    double min_seconds; /* of timed calls */
    int64_t iterations; /* in its place */
    double warm_up_seconds;
} measure_settings;

/* Adds a row for each implementation that is not left out to begin with. Fails on a fault of a case
 * file.
 */
bool measure(round_schedule *schedule, const measure_settings *settings, bench_results *results,
             char *message);

#endif
