#include "bench/timed_impl.h"

#include "base/clock.h"
#include "core/plugin_file.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

/* A plugin's timer may read this share of the host's clock. It may leave out the cost of starting
 * work, which is a large share only of short calls. */
static const double least_timer_share = 0.6, most_timer_share = 1.25, short_call_seconds = 0.001;
/* A busy host's clock runs on while the worker waits, so a timer is wrong only if it is off in
 * every one of several long spans. */
static const double confirming_seconds = 0.025;
enum { CONFIRMATIONS = 5 };

/* On a call this short, a host that is busy enqueueing for this share of the time sets the pace. */
static const double launch_bound_seconds = 100e-6, launch_bound_share = 0.8;

/* Loading a workload and making a first call take this long, besides the call, when nothing is slow
 * to start. */
static const double ordinary_start_seconds = 0.1;

void timed_impl_stop(timed_impl *own, verdict status, const char *message) {
    char *kept = must(strdup(message));
    free(own->message);
    own->status = status;
    own->message = kept;
}

void timed_impl_clear_failure(timed_impl *own) {
    own->status = VERDICT_PASS;
    own->declined = false;
}

/* Returns whether it goes on. */
static bool note(timed_impl *own, verdict outcome, worker_reply *reply) {
    if (outcome == VERDICT_PASS)
        return true;
    if (outcome != VERDICT_SKIP)
        implementation_append_printed(own->impl, reply->message);
    own->declined = outcome == VERDICT_SKIP || reply->status == SEGSUM_UNSUPPORTED ||
                    reply->status == SEGSUM_OUT_OF_MEMORY;
    own->is_too_much_work = outcome == VERDICT_SKIP && reply->status == SEGSUM_TOO_MUCH_WORK;
    own->died =
        verdict_is_failure(outcome) && (outcome != VERDICT_FAIL || reply->status != SEGSUM_OK);
    timed_impl_stop(own, outcome, reply->message);
    return false;
}

static bool time_slice(timed_impl *own, const round_state *round, int64_t call_count, bool is_last,
                       worker_reply *reply) {
    const slice_request slice = {round->built, &round->spike, round->random,      call_count,
                                 round->cold,  is_last,       round->right_digest};
    if (!note(own, slice_time(own->impl, &slice, &own->history, reply), reply))
        return false;
    if (call_count == 1) {
        memcpy(own->counters, reply->counters, sizeof own->counters);
        memcpy(own->costs, reply->costs, sizeof own->costs);
    }
    return true;
}

bool timed_impl_time_device_probe(timed_impl *own, const round_state *round, int64_t call_count,
                                  worker_reply *reply) {
    const timed_calls calls = {call_count, .probe = true, .cold = round->cold, .changed_value = -1};
    return note(own, implementation_time(own->impl, &calls, reply), reply);
}

/* By the host's clock, since a timer in the wrong unit would ask for hours of calls. */
double timed_impl_estimate_call(timed_impl *own, const round_state *round, bool of_probe) {
    enum { MAX_CALLS = 1 << 24, GROWTH = 8 };
    worker_reply reply;
    for (int64_t count = 1;; count *= GROWTH) {
        if (!(of_probe ? timed_impl_time_device_probe(own, round, count, &reply)
                       : time_slice(own, round, count, false, &reply)))
            return 0;
        if (round->cold || reply.host_seconds * GROWTH >= round->slice_seconds ||
            count >= MAX_CALLS)
            return fmax(reply.host_seconds / (double)count, round->slice_seconds / MAX_CALLS);
    }
}

static void forget_round(timed_impl *own) {
    sample_free(&own->latest.seconds);
    for (probe_kind kind = 0; kind < PROBE_COUNT; kind++)
        sample_free(&own->latest.probe_seconds[kind]);
    own->latest = (round_times){0};
}

void timed_impl_launch(timed_impl *own, const round_state *round) {
    forget_round(own);
    own->starting_seconds = 0;
    if (!timed_impl_is_active(own))
        return;
    implementation *impl = own->impl;
    worker_reply reply = {0};
    own->is_unclaimed =
        impl->opening == VERDICT_PASS &&
        !workload_is_accepted(round->chosen, round->built, &impl->facts.claims, reply.message);
    if (own->is_unclaimed) {
        note(own, VERDICT_SKIP, &reply);
    } else if (timed_impl_is_given_up(own)) {
        snprintf(reply.message, sizeof reply.message, "given up after %d timeouts",
                 impl->timeout_count);
        note(own, VERDICT_TIMEOUT, &reply);
    } else {
        implementation_launch(impl);
    }
}

void timed_impl_load(timed_impl *own, const round_state *round) {
    const built_workload *built = round->built;
    const load_request wanted = {&built->problem, &built->plan, &built->output, PLACE_SHARED};
    worker_reply reply;
    const double start = clock_seconds();
    if (!timed_impl_is_active(own) ||
        !note(own, implementation_load(own->impl, &wanted, &reply), &reply) ||
        !note(own, implementation_run(own->impl, poison_with(SECOND_POISON), &reply), &reply))
        return;
    own->first_call_seconds = clock_seconds() - start;
    own->has_run = true;
}

void timed_impl_warm_up(timed_impl *own, const round_state *round, double seconds) {
    worker_reply reply;
    if (!timed_impl_is_active(own) || timed_impl_is_modelled(own))
        return;
    /* A call that stands alone has no earlier one to make good what it leaves undone. */
    if (own->call_seconds == 0)
        own->call_seconds = timed_impl_estimate_call(own, round, false);
    else if (own->call_seconds < round->slice_seconds)
        time_slice(own, round, 1, false, &reply);
    own->starting_seconds =
        fmax(own->first_call_seconds - 2 * own->call_seconds - ordinary_start_seconds, 0);
    for (double warmed = 0; timed_impl_is_active(own) && warmed < seconds;
         warmed += fmax(own->call_seconds, round->slice_seconds))
        time_slice(own, round,
                   round->cold ? 1 : calls_that_fill(round->slice_seconds, own->call_seconds),
                   false, &reply);
}

/* A Python plugin's timer is segsum's own, and leaves out the copying of a returned array. */
static bool has_own_timer(const timed_impl *own) {
    return own->impl->facts.has_timer && !timed_impl_is_modelled(own) &&
           !plugin_is_python(own->impl->path);
}

static bool timer_is_off(const worker_reply *reply, int64_t call_count) {
    const double share = reply->seconds / reply->host_seconds;
    return share > most_timer_share ||
           (share < least_timer_share &&
            reply->host_seconds >= short_call_seconds * (double)call_count);
}

void timed_impl_take_turn(timed_impl *own, const round_state *round, int64_t call_count,
                          bool is_last) {
    worker_reply reply;
    if (!timed_impl_is_active(own) || !time_slice(own, round, call_count, is_last, &reply))
        return;
    round_times *times = &own->latest;
    sample_add(&times->seconds, reply.seconds / (double)call_count);
    times->call_count += call_count;
    times->total_seconds += reply.seconds;
    times->host_seconds += reply.host_seconds;
    times->enqueue_seconds += reply.enqueue_seconds;
    times->odd_timer_count += has_own_timer(own) && timer_is_off(&reply, call_count);
}

void timed_impl_check_timer(timed_impl *own, const round_state *round) {
    if (!timed_impl_is_active(own) ||
        2 * (size_t)own->latest.odd_timer_count <= own->latest.seconds.count)
        return;
    round_state warm = *round; /* each cold call is a span of its own, and so a short one */
    warm.cold = false;
    const int64_t call_count = calls_that_fill(confirming_seconds, own->call_seconds);
    worker_reply reply;
    for (int i = 0; i < CONFIRMATIONS; i++)
        if (!time_slice(own, &warm, call_count, false, &reply) || !timer_is_off(&reply, call_count))
            return;
    snprintf(reply.message, sizeof reply.message,
             "its timer gave %s for calls that took %s by the host's clock, %.3g times as much: "
             "stop_timer() must give seconds, for all the work since start_timer()",
             format_seconds(reply.seconds).text, format_seconds(reply.host_seconds).text,
             reply.seconds / reply.host_seconds);
    own->timer_is_wrong = true;
    note(own, VERDICT_FAIL, &reply);
}

void timed_impl_verify_exactly(timed_impl *own, const round_state *round) {
    worker_reply reply;
    if (!timed_impl_is_active(own) ||
        !note(own, verify_exact_call(own->impl, round->built, round->right_digest, &reply), &reply))
        return;
    own->is_verified_exactly = true;
    /* From this call: the first also pays for pages that were never touched. */
    own->upload_seconds = reply.upload_seconds;
    own->download_seconds = reply.download_seconds;
}

void timed_impl_end(timed_impl *own) {
    worker_reply reply;
    const verdict unloading = implementation_unload(own->impl, &reply);
    if (!timed_impl_is_active(own) || !note(own, unloading, &reply) || timed_impl_is_modelled(own))
        return;
    own->call_seconds =
        fmax(own->latest.host_seconds / (double)own->latest.call_count, own->call_seconds / 2);
}

double timed_impl_typical_seconds(const timed_impl *own) {
    sample copy = {0};
    for (size_t turn = 0; turn < own->latest.seconds.count; turn++)
        sample_add(&copy, own->latest.seconds.items[turn]);
    const double median = sample_median(&copy);
    sample_free(&copy);
    return median;
}

timing_doubts timed_impl_clock_doubts(const timed_impl *own) {
    const round_times *times = &own->latest;
    const plugin_facts *facts = &own->impl->facts;
    if (timed_impl_is_modelled(own))
        return 0;
    const bool is_launch_bound =
        !is_held_to_host(facts) &&
        times->host_seconds < launch_bound_seconds * (double)times->call_count &&
        times->enqueue_seconds > launch_bound_share * times->host_seconds;
    const bool reads_low =
        has_own_timer(own) && times->total_seconds < least_timer_share * times->host_seconds;
    return (is_launch_bound ? DOUBT_LAUNCH_BOUND : 0) | (reads_low ? DOUBT_LOW_TIMER : 0);
}

void timed_impl_free(timed_impl *own) {
    forget_round(own);
    free(own->message);
}
