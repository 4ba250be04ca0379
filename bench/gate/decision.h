/* The gate's statistics (docs/gate.md), apart from any clock. */
#ifndef BENCH_GATE_DECISION_H
#define BENCH_GATE_DECISION_H

#include "bench/statistics.h"
#include "reports/gate_results.h"

/* A workload is decided on once a stage, and at no other time. */
enum { GATE_STAGES = 6 };

/* That every interval of a gate, at every stage, holds its true ratio. */
static const double gate_confidence = 0.95;

/* In all, by the end of a stage. */
static inline size_t gate_stage_pairs(int stage) {
    return (size_t)16 << stage;
}

/* From one log ratio a pair. `margin` is in percent. */
gate_decision gate_decide(sample *log_ratios, size_t workload_count, double margin);

/* From times that have no noise. */
gate_decision gate_decide_exactly(double ratio, double margin);

#endif
