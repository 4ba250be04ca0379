#include "bench/gate/pair_length.h"

#include <math.h>

/* Neighbouring slices are close enough in time to meet the same noise. */
static const double slice_seconds = 0.001, side_seconds = 0.004;

/* Slower calls get this many turns, as far as this time allows, since a pair has a cost of its own.
 * Pairs grow in later stages, where a workload has shown that it is noisy. */
enum { USUAL_CALLS = 8 };
static const double growth_by_stage[GATE_STAGES] = {1, 1, 2, 4, 4, 4, 4, 4};
static const double usual_pair_seconds = 0.1;

/* Most workloads are decided by short pairs too. So in a round of more than so many, pairs shrink,
 * as far as this share of their length. */
enum { CROWDED_ROUND = 160 };
static const double least_share = 0.4;

/* Where workers are slow to start, rounds are dear and calls are cheap. So after the first stage,
 * pairs grow until a round's calls take about as long as its start, or by this much. */
static const double most_growth = 16;

/* Pairs are made long, if that takes no more than these: a few of them to look for stalls, and all
 * of them once there seem to be some. In a crowded round, a look that is dear is repeated only if
 * something has stalled. */
enum { PAIRS_PER_LONG_ONE = 4, CALLS_TO_PROVE_STALLS = 96 };
static const double long_growth = 4;
static const double seconds_to_look = 0.6, dear_look_seconds = 0.05, seconds_to_prove = 6;

static bool any_pair_stalled(const comparison *own) {
    const double limit = 1 + own->row->margin / 100;
    for (size_t i = 0; i < own->row->pair_count; i++)
        if (own->pairs[i].total_ratio > limit * fmax(own->pairs[i].typical_ratio, 1))
            return true;
    return false;
}

round_terms pair_terms(const comparison *own, round_load load) {
    const size_t pair_count = own->row->pair_count;
    const double share = fmax(fmin(CROWDED_ROUND / (double)load.workload_count, 1), least_share);
    round_terms terms = {share * side_seconds, share * slice_seconds};
    if (pair_count == 0) { /* The calls' times are not known yet, and they may be slow. */
        terms.seconds *= share < 1 ? 1 : long_growth;
        terms.probes = PROBE_FOR_CHEATING;
        return terms;
    }
    const double turn_seconds =
        own->timed->impls[BASELINE].call_seconds + own->timed->impls[CANDIDATE].call_seconds;
    const double calls = fmin(usual_pair_seconds / turn_seconds, USUAL_CALLS);
    const double pair_seconds = fmax(SIDES * side_seconds, fmax(calls, 2) * turn_seconds);
    const double affordable = load.start_seconds / (double)load.workload_count / pair_seconds;
    const double growth =
        fmax(growth_by_stage[own->stage], own->stage > 0 ? fmin(affordable, most_growth) : 1);
    terms.seconds *= growth;
    terms.least_calls = llround(share * growth * calls);

    const double look_seconds = LONG_PAIR_CALLS * turn_seconds;
    const bool stalls = own->row->decision.stalls;
    const bool looks = pair_count % PAIRS_PER_LONG_ONE == 1 && look_seconds <= seconds_to_look &&
                       (pair_count == 1 || share == 1 || look_seconds <= dear_look_seconds ||
                        any_pair_stalled(own));
    if (stalls || (looks && share == 1))
        terms.seconds =
            fmax(terms.seconds, growth_by_stage[own->stage] * long_growth * side_seconds);
    const double long_calls = stalls  ? fmin(seconds_to_prove / turn_seconds, CALLS_TO_PROVE_STALLS)
                              : looks ? LONG_PAIR_CALLS
                                      : 0;
    terms.least_calls = llround(fmax((double)terms.least_calls, long_calls));
    return terms;
}
