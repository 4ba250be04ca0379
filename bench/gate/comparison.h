/* One workload of a gate: its pairs so far, and what they, or a failure, decide. */
#ifndef BENCH_GATE_COMPARISON_H
#define BENCH_GATE_COMPARISON_H

#include "bench/gate/decision.h"
#include "bench/timed_workload.h"

enum { BASELINE, CANDIDATE, SIDES };

/* Starts zero, but for the first three. */
typedef struct {
    timed_workload *timed;
    gate_row *row;
    size_t workload_count; /* of the gate, which share its risk */

    int stage;
    bool is_settled;
    double timed_seconds;   /* of both sides, in all its pairs */
    double glaring_seconds; /* the candidate's, in the latest pairs, while it was glaringly slow */
    pair_result *pairs;
    sample seconds[SIDES]; /* of one call, in each pair */
    size_t doubt_counts[DOUBT_COUNT];
    int baseline_failures; /* in a row */
} comparison;

/* Takes in the round that was just run, and settles the row if that decides it. */
void comparison_record(comparison *own);
/* Whether it was settled as so slow that more pairs would only waste time. */
bool comparison_is_glaring(const comparison *own);
/* Whether it is open, and a few more pairs may well make it a regression. */
bool comparison_looks_slower(const comparison *own);
/* Of the pairs that it needs, as far as that is known. */
double comparison_share_done(const comparison *own);
/* Decides what it can on the pairs that it has, unless it is settled. */
void comparison_cut_short(comparison *own);
void comparison_free(comparison *own);

#endif
