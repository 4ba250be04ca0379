/* Times one workload on one implementation, in turn with the limit probe (docs/timing.md). */
#ifndef BENCH_MEASURE_H
#define BENCH_MEASURE_H

#include "bench/workload.h"
#include "reports/bench_results.h"

typedef struct {
    bool cold;
    double min_seconds; /* of timed calls; 0: the default */
    int64_t iterations; /* 0: as many as fill min_seconds */
} measure_settings;

/* Fills in the row's verdict and figures. Overwrites the workload's values. */
void measure(built_workload *built, implementation *impl, const measure_settings *settings,
             bench_row *row);

#endif
