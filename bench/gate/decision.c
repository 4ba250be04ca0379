#include "bench/gate/decision.h"

#include "base/list.h"

#include <math.h>
#include <stdlib.h>

/* One pair in this many, at either extreme, is put down to the machine and not to the kernels. */
enum { PAIRS_PER_OUTLIER = 16 };
static const double deviations_of_a_stall = 3;

/* A pair is lopsided if its ratio is this far from the margin, on either side. No pair counts as
 * further off than the last figure, so that one freak cannot hold a workload open. */
static const double lopsided = 1.25, grossly_lopsided = 2, most_lopsided = 8;

/* The risk is shared equally among all that may be looked at: both ends of the typical ratio's
 * interval and the low end of the total's, for every workload and stage. That is sound however they
 * depend on each other (Bonferroni). */
static double risk_of_a_look(size_t workload_count) {
    return (1 - gate_confidence) / (3.0 * (double)workload_count * GATE_STAGES);
}

size_t gate_stage_pairs(int stage) {
    static const size_t pair_counts[GATE_STAGES] = {16, 24, 32, 64, 128, 256, 512};
    return pair_counts[stage];
}

static gate_decision hold_against_margin(double ratio, double low, double high, double margin) {
    const double limit = 1 + margin / 100;
    const gate_verdict found = low > limit     ? GATE_REGRESSION
                               : high <= limit ? GATE_PASS
                                               : GATE_INCONCLUSIVE;
    return (gate_decision){
        .verdict = found, .ratio = ratio, .low = low, .high = high, .total_ratio = ratio};
}

static gate_decision decide_at_risk(sample *log_ratios, double risk, double margin) {
    const interval bounds = sample_median_interval(log_ratios, risk);
    return hold_against_margin(exp(sample_median(log_ratios)), exp(bounds.low), exp(bounds.high),
                               margin);
}

/* Any one workload can raise a false alarm, so they share that risk. But a gate passes only if all
 * of them do, which is no likelier than that the slowest does. So a workload passes on the evidence
 * that it would need in a gate of its own (an intersection-union test). Frees the sample. */
static gate_decision decide_by_median(sample *log_ratios, size_t workload_count, double margin) {
    gate_decision found = decide_at_risk(log_ratios, risk_of_a_look(1), margin);
    if (found.verdict != GATE_PASS)
        found = decide_at_risk(log_ratios, risk_of_a_look(workload_count), margin);
    sample_free(log_ratios);
    return found;
}

/* The time that the candidate took beyond what a typical ratio explains, and the baseline's. */
typedef struct {
    double excess, baseline;
} pair_cost;

static int compare_excesses(const void *first, const void *second) {
    const double a = ((const pair_cost *)first)->excess, b = ((const pair_cost *)second)->excess;
    return (a > b) - (a < b);
}

/* The ratio of all the time taken, and how far noise alone would move it. The noise is read from
 * the pairs that went the candidate's way, since its own stalls cannot add to those. */
static double pool_totals(const pair_result *pairs, size_t count, double typical,
                          double *deviation) {
    pair_cost *costs = must(calloc(count + 1, sizeof *costs));
    for (size_t i = 0; i < count; i++)
        costs[i] = (pair_cost){(pairs[i].total_ratio - typical) * pairs[i].baseline_seconds,
                               pairs[i].baseline_seconds};
    qsort(costs, count, sizeof *costs, compare_excesses);
    double excess = 0, baseline = 0, variance = 0;
    for (size_t i = count / PAIRS_PER_OUTLIER; i < count - count / PAIRS_PER_OUTLIER; i++) {
        excess += costs[i].excess;
        baseline += costs[i].baseline;
        variance += 2 * pow(fmin(costs[i].excess, 0), 2);
    }
    free(costs);
    *deviation = sqrt(variance) / baseline;
    return typical + excess / baseline;
}

typedef struct {
    size_t slow, fast;
} lopsided_counts;

static lopsided_counts count_lopsided(const pair_result *pairs, size_t count, double limit,
                                      double factor) {
    lopsided_counts found = {0};
    for (size_t i = 0; i < count; i++) {
        found.slow += pairs[i].typical_ratio > limit * factor;
        found.fast += pairs[i].typical_ratio < limit / factor;
    }
    return found;
}

/* Noise makes as many pairs lopsided one way as the other. Each time, bet 0.8 of a stake that the
 * candidate is the slow side: the chance that luck ever makes the stake 1/p is at most p (Ville).
 */
static double stake_after(lopsided_counts counts) {
    return exp((double)counts.slow * log(1.8) + (double)counts.fast * log(0.2));
}

/* A median does not see a candidate that is slow in only some of its processes. Half of the stake
 * is kept for gross pairs, which stand out on a noisy machine. As one bet serves every stage, it
 * has the risk of them all. */
static gate_verdict judge_processes(const pair_result *pairs, size_t count, size_t workload_count,
                                    double limit) {
    double excess = 0;
    for (size_t i = 0; i < count; i++)
        excess += log(fmax(fmin(pairs[i].typical_ratio / limit, most_lopsided), 1 / most_lopsided));
    const lopsided_counts all = count_lopsided(pairs, count, limit, lopsided),
                          gross = count_lopsided(pairs, count, limit, grossly_lopsided);
    if (excess <= 0 || (all.slow <= all.fast && gross.slow <= gross.fast))
        return GATE_PASS;
    const double stake = (stake_after(all) + stake_after(gross)) / 2;
    return stake * GATE_STAGES * risk_of_a_look(workload_count) >= 1 ? GATE_REGRESSION
                                                                     : GATE_INCONCLUSIVE;
}

gate_decision gate_decide(const pair_result *pairs, size_t pair_count, size_t workload_count,
                          double margin) {
    sample typicals = {0}, totals = {0};
    for (size_t i = 0; i < pair_count; i++) {
        sample_add(&typicals, log(pairs[i].typical_ratio));
        if (pairs[i].call_count >= LONG_PAIR_CALLS)
            sample_add(&totals, log(pairs[i].total_ratio));
    }
    gate_decision found = decide_by_median(&typicals, workload_count, margin);
    gate_decision by_total = decide_by_median(&totals, workload_count, margin);
    double deviation;
    found.total_ratio = by_total.total_ratio =
        pool_totals(pairs, pair_count, found.ratio, &deviation);
    if (found.verdict == GATE_REGRESSION)
        return found;
    by_total.stalls = true;
    if (by_total.verdict == GATE_REGRESSION)
        return by_total;
    const double limit = 1 + margin / 100;
    const gate_verdict by_process = judge_processes(pairs, pair_count, workload_count, limit);
    if (by_process != GATE_PASS) {
        found.verdict = by_process;
        found.slow_pair_count = count_lopsided(pairs, pair_count, limit, lopsided).slow;
        return found;
    }
    /* A short pair seldom meets a rare stall, so only their sum shows that long ones are needed. */
    found.stalls = found.total_ratio > limit &&
                   found.total_ratio > found.ratio + deviations_of_a_stall * deviation;
    found.verdict = found.stalls ? GATE_INCONCLUSIVE : found.verdict;
    return found;
}

gate_decision gate_decide_exactly(double ratio, double margin) {
    return hold_against_margin(ratio, ratio, ratio, margin);
}
