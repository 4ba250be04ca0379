#include "bench/gate/pair_length.h"

#include <math.h>

/* Neighbouring slices are close enough in time to meet the same noise. */
static const double slice_seconds = 0.001, side_seconds = 0.004;

/* Slower calls get this many turns, as far as this time allows, since a pair has a cost of its own.
 * Pairs grow in later stages, where a workload has shown that it is noisy. */
enum { USUAL_CALLS = 8 };
static const double growth_by_stage[GATE_STAGES] = {1, 1, 2, 4, 4, 4, 4};
static const double usual_pair_seconds = 0.1;

/* Most workloads are decided by short pairs too. So if usual pairs would make a round this long,
 * they shrink to these shares of their time and their calls. */
static const double long_round_seconds = 1.5, share_of_time = 0.375, share_of_calls = 0.5;
/* A turn this long is a pair by itself, but for one pair in so many, which has a call with a spike.
 */
static const double lone_turn_seconds = 0.1;
enum { PAIRS_PER_SPIKED_ONE = 4 };

/* Where workers are slow to start, rounds are dear and calls are cheap. So after the first stage,
 * pairs grow until a round's calls take about as long as its start, or by this much. */
static const double most_growth = 16;

/* Pairs are made long, if that takes no more than these: a few of them to look for stalls, and all
 * of them once there seem to be some. */
enum { PAIRS_PER_LONG_ONE = 4, CALLS_TO_PROVE_STALLS = 96 };
static const double long_side_seconds = 0.016, seconds_to_look = 0.6, seconds_to_prove = 6;

/* Of one call of each side; 0 before the first pair. */
static double turn_seconds(const comparison *own) {
    return own->timed->impls[BASELINE].call_seconds + own->timed->impls[CANDIDATE].call_seconds;
}

static double usual_calls(const comparison *own) {
    return fmin(usual_pair_seconds / turn_seconds(own), USUAL_CALLS);
}

double pair_usual_seconds(const comparison *own) {
    return fmax(SIDES * side_seconds, fmax(usual_calls(own), LEAST_CALLS) * turn_seconds(own));
}

static bool is_long(round_load load) {
    return load.usual_seconds > long_round_seconds;
}

round_terms pair_terms(const comparison *own, round_load load) {
    const double time_share = is_long(load) ? share_of_time : 1;
    const double long_seconds = is_long(load) ? 0 : growth_by_stage[own->stage] * long_side_seconds;
    const double affordable = fmin(load.start_seconds / load.usual_seconds, most_growth);
    const double growth = fmax(growth_by_stage[own->stage], own->stage > 0 ? affordable : 1);
    round_terms terms = {time_share * growth * side_seconds, time_share * slice_seconds};
    if (own->row->pair_count == 0) /* The calls' times are not known yet, and they may be slow. */
        return (round_terms){fmax(terms.seconds, long_seconds), terms.slice_seconds,
                             .probes = PROBE_FOR_CHEATING};
    double calls = (is_long(load) ? share_of_calls : 1) * growth * usual_calls(own);
    const bool stalls = own->row->decision.stalls;
    const bool looks = own->row->pair_count % PAIRS_PER_LONG_ONE == 1;
    if (stalls || looks)
        terms.seconds = fmax(terms.seconds, long_seconds);
    if (stalls)
        calls = fmin(seconds_to_prove / turn_seconds(own), CALLS_TO_PROVE_STALLS);
    else if (looks && LONG_PAIR_CALLS * turn_seconds(own) <= seconds_to_look)
        calls = fmax(calls, LONG_PAIR_CALLS);
    else if (is_long(load) && own->stage == 0 && turn_seconds(own) > lone_turn_seconds)
        terms.exact_calls = own->row->pair_count % PAIRS_PER_SPIKED_ONE == 0 ? LEAST_CALLS : 1;
    terms.least_calls = llround(calls);
    return terms;
}
