/* The gate's statistics (docs/guides/gate.md), apart from any clock. */
#ifndef BENCH_GATE_DECISION_H
#define BENCH_GATE_DECISION_H

#include "base/statistics.h"
#include "reports/gate_results.h"

/* A workload is decided on once a stage, and at no other time. */
enum { GATE_STAGES = 7 };

/* A pair is long if each side makes this many calls: enough to meet a stall on one call in 32. */
enum { LONG_PAIR_CALLS = 40 };

/* That a gate reports no regression if there is none, and that it does not pass if there is one. */
static const double gate_confidence = 0.95;

/* In all, by the end of a stage. */
size_t gate_stage_pairs(int stage);

/* What one pair of fresh processes found. Ratios are the candidate's time over the baseline's. */
typedef struct {
    double typical_ratio;    /* the median of its turns' */
    double total_ratio;      /* of the mean times of all its calls */
    double baseline_seconds; /* that all those calls took */
    int64_t call_count;      /* of the side that made fewer */
} pair_result;

/* `margin` is in percent. */
gate_decision gate_decide(const pair_result *pairs, size_t pair_count, size_t workload_count,
                          double margin);

/* From times that have no noise. */
gate_decision gate_decide_exactly(double ratio, double margin);

#endif
