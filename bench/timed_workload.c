#include "bench/timed_workload.h"

#include "bench/limit/probes.h"
#include "harness/reference/exact_values.h"
#include "reports/bench_results.h"

#include <math.h>
#include <sys/param.h>

/* Implementations within this factor of each other's speed make the same number of calls, so that
 * the fixed costs of a slice weigh on them alike. */
static const double alike = 1.25;

timed_workload timed_workload_make(const workload *chosen, implementation *impls,
                                   size_t impl_count) {
    timed_workload timed = {chosen, must(calloc(impl_count, sizeof(timed_impl))), impl_count};
    for (size_t i = 0; i < impl_count; i++)
        timed.impls[i].impl = &impls[i];
    return timed;
}

void timed_workload_free(timed_workload *timed) {
    workload_free(&timed->built);
    for (size_t i = 0; i < timed->impl_count; i++)
        timed_impl_free(&timed->impls[i]);
    free(timed->impls);
}

bool timed_workload_is_active(const timed_workload *timed) {
    for (size_t i = 0; i < timed->impl_count; i++)
        if (timed_impl_is_active(&timed->impls[i]))
            return true;
    return false;
}

static bool takes_turns(const timed_impl *own) {
    return timed_impl_is_active(own) && !timed_impl_is_modelled(own);
}

static int64_t plan_calls(const round_terms *terms, double call_seconds, double slowest) {
    if (terms->exact_calls)
        return terms->exact_calls;
    const double as_if = slowest / exp2(ceil(log2(slowest / call_seconds / alike)));
    /* Emptying the caches may take far longer than the call. */
    const int64_t filling = terms->cold ? 0 : llround(ceil(terms->seconds / as_if));
    return MAX(filling, MAX(terms->least_calls, LEAST_CALLS));
}

/* Sets how many calls each implementation makes, and returns the turns that they are spread over.
 */
static int64_t plan_turns(timed_workload *timed, const round_terms *terms) {
    timed_impl *first = timed->impls, *end = first + timed->impl_count;
    double slowest = 0;
    for (const timed_impl *own = first; own < end; own++)
        slowest = takes_turns(own) ? fmax(slowest, own->call_seconds) : slowest;
    if (slowest == 0)
        return 1;
    const int64_t fewest = plan_calls(terms, slowest, slowest);
    const double seconds = (double)fewest * slowest;
    int64_t turn_count =
        terms->cold ? fewest : MIN(fewest, MAX(llround(seconds / terms->slice_seconds), 2));
    turn_count -= turn_count > 1 ? turn_count % 2 : 0;
    for (timed_impl *own = first; own < end; own++)
        if (takes_turns(own))
            own->planned_calls = plan_calls(terms, own->call_seconds, slowest);
    return turn_count;
}

static void shuffle(timed_impl **order, size_t count, random_stream *random) {
    for (size_t i = 1; i < count; i++) {
        timed_impl **other = &order[random_below(random, (int64_t)i + 1)], *moved = *other;
        *other = order[i];
        order[i] = moved;
    }
}

/* Whoever went twice in a row would find its own data in the caches, which is worth up to 10%. */
static void draw_next_order(timed_impl **order, size_t count, random_stream *random) {
    const timed_impl *previous = order[count - 1];
    do
        shuffle(order, count, random);
    while (count > 1 && order[0] == previous);
}

/* Every other turn has a spike in the values, and the last has none. A model has no noise, and
 * makes one call, at the end. */
static void take_turns(timed_workload *timed, timed_impl **order, size_t count, round_state *round,
                       const round_terms *terms) {
    const int64_t turn_count = plan_turns(timed, terms);
    for (int64_t turn = 0; turn < turn_count; turn++) {
        const bool is_last = turn == turn_count - 1;
        draw_next_order(order, count, round->random);
        if (turn % 2 == 0 && !is_last)
            spike_raise(&round->spike, round->built, round->random);
        for (size_t i = 0; i < count; i++) {
            timed_impl *own = order[i];
            if (timed_impl_is_modelled(own) && !is_last)
                continue;
            const int64_t share = (own->planned_calls + turn) / turn_count;
            if (terms->probes == PROBE_FOR_LIMITS)
                probes_time(own, round);
            timed_impl_take_turn(own, round, timed_impl_is_modelled(own) ? 1 : share, is_last);
        }
        spike_lower(&round->spike, round->built);
    }
}

static const timed_impl *find_tuned_peer(const timed_workload *timed, const timed_impl *own) {
    for (const timed_impl *peer = timed->impls; peer < timed->impls + timed->impl_count; peer++)
        if (peer->probes[MEMORY_PROBE].style.thread_count &&
            peer->impl->facts.thread_count == own->impl->facts.thread_count)
            return peer;
    return NULL;
}

bool timed_workload_overwrites_values(const timed_workload *timed) {
    for (size_t i = 0; i < timed->impl_count; i++)
        if (timed_impl_is_active(&timed->impls[i]) && !timed->impls[i].is_verified_exactly)
            return true;
    return false;
}

/* On a long segment the error bound would pass an output of zeros. */
static void verify_exactly(timed_workload *timed, round_state round) {
    uint32_t flags = 0;
    for (const timed_impl *own = timed->impls; own < timed->impls + timed->impl_count; own++)
        flags |= timed_impl_is_active(own) ? terms_for(own->impl, &timed->built).flags : 0;
    const segsum_request request = problem_request(&timed->built.problem);
    write_exact_values(&request, &timed->built.output.view, flags, 1);
    round.right_digest = &(uint64_t){0};
    for (size_t i = 0; i < timed->impl_count; i++)
        timed_impl_verify_exactly(&timed->impls[i], &round);
}

void timed_workload_run_round(timed_workload *timed, const round_terms *terms,
                              random_stream *random) {
    const size_t count = timed->impl_count;
    round_state round = {timed->chosen,        &timed->built, {.position = -1},    random,
                         terms->slice_seconds, terms->cold,   &timed->right_digest};
    timed_impl **order = must(calloc(count, sizeof(timed_impl *)));
    for (size_t i = 0; i < count; i++)
        order[i] = &timed->impls[i];
    shuffle(order, count, random);
    for (size_t i = 0; i < count; i++)
        timed_impl_launch(order[i], &round);
    for (size_t i = 0; i < count; i++)
        timed_impl_load(order[i], &round);
    for (size_t i = 0; i < count; i++)
        timed_impl_warm_up(order[i], &round, terms->warm_up_seconds);
    for (size_t i = 0; i < count && terms->probes == PROBE_FOR_LIMITS; i++)
        probes_prepare(order[i], &round, find_tuned_peer(timed, order[i]));
    size_t active_count = 0;
    for (size_t i = 0; i < count; i++)
        if (timed_impl_is_active(order[i]))
            order[active_count++] = order[i];
    if (active_count > 0)
        take_turns(timed, order, active_count, &round, terms);
    for (size_t i = 0; i < count; i++)
        timed_impl_check_timer(&timed->impls[i], &round);
    timed_impl *last = &timed->impls[count - 1];
    if (terms->probes == PROBE_FOR_CHEATING)
        probes_catch_up(last, &round, HIGHEST_CREDIBLE_FRACTION * timed_impl_typical_seconds(last));
    if (timed_workload_overwrites_values(timed))
        verify_exactly(timed, round);
    for (size_t i = 0; i < count; i++) {
        timed_impl_end(&timed->impls[i]);
        probes_note_doubts(&timed->impls[i]);
    }
    free(order);
    probes_free_buffers(&round);
}
