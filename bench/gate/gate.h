/* Compares two implementations on every workload, in stages, until each is decided or the time is
 * spent (docs/gate.md). */
#ifndef BENCH_GATE_GATE_H
#define BENCH_GATE_GATE_H

#include "bench/workload.h"
#include "reports/gate_results.h"

enum { BASELINE, CANDIDATE, SIDES };

typedef struct {
    implementation *sides; /* both with one kind of clock */
    double budget;         /* in seconds */
    size_t max_bytes;
} gate_settings;

/* Takes a row from gate_open_row() for each workload, with its margin. Stops early if a side's code
 * is replaced. Fails on a fault of a case file. */
bool gate_run(const gate_settings *settings, const workload_list *workloads, gate_row *rows,
              char *message);

#endif
