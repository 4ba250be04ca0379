/* Compares two implementations on every workload, in rounds, until each is decided or the time is
 * spent (docs/guides/gate.md). */
#ifndef BENCH_GATE_GATE_H
#define BENCH_GATE_GATE_H

#include "bench/gate/comparison.h"

typedef struct {
    implementation *sides; /* both with one kind of clock */
    double budget;         /* in seconds */
    size_t max_bytes;
    const gate_results *results; /* to tell of a regression with */
    bool keeps_going;            /* after a regression, unless that is glaring */
    /* Only to see whether the candidate is glaringly slow: a few workloads, each for as long as it
     * seems to be, and none after any failure. */
    bool is_first_look;
} gate_settings;

/* Takes a row from gate_open_row() for each workload, with its margin. Stops early if a side's code
 * is replaced, soon after a regression, or at once if that is glaring. Fails on a fault of a case
 * file. */
bool gate_run(const gate_settings *settings, const workload_list *workloads, gate_row *rows,
              char *message);

#endif
