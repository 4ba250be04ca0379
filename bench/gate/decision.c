#include "bench/gate/decision.h"

#include <math.h>

static gate_decision hold_against_margin(double ratio, double low, double high, double margin) {
    const double limit = 1 + margin / 100;
    const gate_verdict found = low > limit     ? GATE_REGRESSION
                               : high <= limit ? GATE_PASS
                                               : GATE_INCONCLUSIVE;
    return (gate_decision){found, ratio, low, high};
}

gate_decision gate_decide(sample *log_ratios, size_t workload_count, double margin) {
    /* The risk is shared equally among both ends of every interval that may be looked at, which is
     * sound however the workloads and the stages depend on each other (Bonferroni). */
    const double risk = (1 - gate_confidence) / (2.0 * (double)workload_count * GATE_STAGES);
    const interval bounds = sample_median_interval(log_ratios, risk);
    return hold_against_margin(exp(sample_median(log_ratios)), exp(bounds.low), exp(bounds.high),
                               margin);
}

gate_decision gate_decide_exactly(double ratio, double margin) {
    return hold_against_margin(ratio, ratio, ratio, margin);
}
