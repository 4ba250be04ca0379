#include "bench/contest.h"

#include "harness/reference/exact_values.h"

#include <math.h>
#include <sys/param.h>

/* Entrants within this factor of each other's speed make the same number of calls, so that the
 * fixed costs of a slice weigh on them alike. */
static const double alike = 1.25;

contest contest_make(const workload *chosen, implementation *impls, size_t impl_count) {
    contest match = {chosen, must(calloc(impl_count, sizeof(entrant))), impl_count};
    for (size_t i = 0; i < impl_count; i++)
        match.entrants[i].impl = &impls[i];
    return match;
}

void contest_free(contest *match) {
    workload_free(&match->built);
    for (size_t i = 0; i < match->entrant_count; i++)
        entrant_free(&match->entrants[i]);
    free(match->entrants);
}

bool contest_has_players(const contest *match) {
    for (size_t i = 0; i < match->entrant_count; i++)
        if (entrant_plays(&match->entrants[i]))
            return true;
    return false;
}

static bool takes_turns(const entrant *own) {
    return entrant_plays(own) && !entrant_is_modelled(own);
}

static int64_t plan_calls(const round_terms *terms, double call_seconds, double slowest) {
    enum { LEAST_CALLS = 2 }; /* one on the values as they are, and one with a spike */
    if (terms->exact_calls)
        return terms->exact_calls;
    const double as_if = slowest / exp2(ceil(log2(slowest / call_seconds / alike)));
    /* Emptying the caches may take far longer than the call. */
    const int64_t filling = terms->cold ? 0 : llround(ceil(terms->seconds / as_if));
    return MAX(filling, MAX(terms->least_calls, LEAST_CALLS));
}

/* Sets how many calls each entrant makes, and returns the turns that they are spread over. */
static int64_t plan_turns(contest *match, const round_terms *terms) {
    entrant *first = match->entrants, *end = first + match->entrant_count;
    double slowest = 0;
    for (const entrant *own = first; own < end; own++)
        slowest = takes_turns(own) ? fmax(slowest, own->call_seconds) : slowest;
    if (slowest == 0)
        return 1;
    const int64_t fewest = plan_calls(terms, slowest, slowest);
    const double seconds = (double)fewest * slowest;
    int64_t turn_count =
        terms->cold ? fewest : MIN(fewest, MAX(llround(seconds / terms->slice_seconds), 2));
    turn_count -= turn_count > 1 ? turn_count % 2 : 0;
    for (entrant *own = first; own < end; own++)
        if (takes_turns(own))
            own->planned_calls = plan_calls(terms, own->call_seconds, slowest);
    return turn_count;
}

static void shuffle(entrant **order, size_t count, random_stream *random) {
    for (size_t i = 1; i < count; i++) {
        entrant **other = &order[random_below(random, (int64_t)i + 1)], *moved = *other;
        *other = order[i];
        order[i] = moved;
    }
}

/* Whoever went twice in a row would find its own data in the caches, which is worth up to 10%. */
static void draw_next_order(entrant **order, size_t count, random_stream *random) {
    const entrant *previous = order[count - 1];
    do
        shuffle(order, count, random);
    while (count > 1 && order[0] == previous);
}

/* Every other turn has a spike in the values, and the last has none. A model has no noise, and
 * makes one call, at the end. */
static void take_turns(contest *match, entrant **order, size_t count, round_stage *stage,
                       const round_terms *terms) {
    const int64_t turn_count = plan_turns(match, terms);
    for (int64_t turn = 0; turn < turn_count; turn++) {
        const bool is_last = turn == turn_count - 1;
        draw_next_order(order, count, stage->random);
        if (turn % 2 == 0 && !is_last)
            spike_raise(&stage->spike, stage->built, stage->random);
        for (size_t i = 0; i < count; i++) {
            entrant *own = order[i];
            if (entrant_is_modelled(own) && !is_last)
                continue;
            const int64_t share = (own->planned_calls + turn) / turn_count;
            if (terms->probes)
                entrant_time_probe(own, stage);
            entrant_take_turn(own, stage, entrant_is_modelled(own) ? 1 : share, is_last);
        }
        spike_lower(&stage->spike, stage->built);
    }
}

static const entrant *find_tuned_peer(const contest *match, const entrant *own) {
    for (const entrant *peer = match->entrants; peer < match->entrants + match->entrant_count;
         peer++)
        if (peer->probes[MEMORY_PROBE].style.thread_count &&
            peer->impl->facts.thread_count == own->impl->facts.thread_count)
            return peer;
    return NULL;
}

bool contest_overwrites_values(const contest *match) {
    for (size_t i = 0; i < match->entrant_count; i++)
        if (entrant_plays(&match->entrants[i]) && !match->entrants[i].is_verified_exactly)
            return true;
    return false;
}

/* On a long segment the error bound would pass an output of zeros. */
static void verify_exactly(contest *match, const round_stage *stage) {
    uint32_t flags = 0;
    for (const entrant *own = match->entrants; own < match->entrants + match->entrant_count; own++)
        flags |= entrant_plays(own) ? terms_for(own->impl, &match->built).flags : 0;
    const segsum_request request = problem_request(&match->built.problem);
    write_exact_values(&request, &match->built.output.view, flags, 1);
    for (size_t i = 0; i < match->entrant_count; i++)
        entrant_verify_exactly(&match->entrants[i], stage);
}

void contest_play_round(contest *match, const round_terms *terms, random_stream *random) {
    const size_t count = match->entrant_count;
    round_stage stage = {&match->built,        {.position = -1}, random,
                         terms->slice_seconds, terms->cold,      terms->probes,
                         &match->right_digest};
    entrant **order = must(calloc(count, sizeof(entrant *)));
    for (size_t i = 0; i < count; i++)
        order[i] = &match->entrants[i];
    shuffle(order, count, random);
    for (size_t i = 0; i < count; i++)
        entrant_begin(order[i], &stage, terms->warm_up_seconds);
    for (size_t i = 0; i < count && terms->probes; i++)
        entrant_prepare_probe(order[i], &stage, find_tuned_peer(match, order[i]));
    size_t player_count = 0;
    for (size_t i = 0; i < count; i++)
        if (entrant_plays(order[i]))
            order[player_count++] = order[i];
    if (player_count > 0)
        take_turns(match, order, player_count, &stage, terms);
    for (size_t i = 0; i < count; i++)
        entrant_check_timer(&match->entrants[i], &stage);
    if (contest_overwrites_values(match))
        verify_exactly(match, &stage);
    for (size_t i = 0; i < count; i++)
        entrant_end(&match->entrants[i]);
    free(order);
    round_stage_free(&stage);
}
