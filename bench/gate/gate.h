/* Compares two implementations on every workload, in stages, until each is decided or the time is
 * spent (docs/gate.md). */
#ifndef BENCH_GATE_GATE_H
#define BENCH_GATE_GATE_H

#include "bench/workload.h"
#include "reports/gate_results.h"

typedef struct {
    implementation *sides; /* the baseline, then the candidate; both with one kind of clock */
    double deadline;       /* by clock_seconds() */
    size_t max_bytes;
} gate_settings;

/* Adds a row for each workload to results that have a margin. Fails on a fault of a case file. */
bool gate_run(const gate_settings *settings, const workload_list *workloads, gate_results *results,
              char *message);

#endif
