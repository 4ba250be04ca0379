#include "bench/measure.h"

#include "base/clock.h"
#include "base/early_end.h"
#include "base/progress.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

/* Enough for an interval that two stray rounds on either side do not move. */
enum { LEAST_ROUNDS = 12 };
/* A slice is long beside the waking of threads, and short beside the drift of a shared machine. */
static const double slice_seconds = 0.003, default_round_seconds = 0.024;
/* The calls are planned from the last round's times, and --benchmark_min_time is a least. */
static const double headroom = 1.4;

/* What is kept of an implementation's rounds, until it becomes a row. */
typedef struct {
    bool is_wanted;
    bench_round *rounds;
    size_t round_count;
    sample fractions[PROBE_COUNT]; /* of each limit, in each turn */
    size_t doubt_counts[DOUBT_COUNT];
} kept_rounds;

typedef struct {
    round_schedule *schedule;
    const measure_settings *settings;
    kept_rounds *kept; /* by workload, then by implementation */
    int64_t repetition_count, rounds_each;
    double start;
    bench_results *results;
    bool ended_early;
} bench_plan;

static kept_rounds *rounds_of(const bench_plan *plan, const timed_workload *timed) {
    return &plan->kept[(size_t)(timed - plan->schedule->workloads) * timed->impl_count];
}

static round_terms terms_of(const bench_plan *plan, int64_t round) {
    const measure_settings *settings = plan->settings;
    const double asked = headroom * settings->min_seconds / (double)plan->rounds_each;
    return (round_terms){
        .seconds = asked > 0 ? asked : default_round_seconds,
        .slice_seconds = slice_seconds,
        .exact_calls = (settings->iterations + round % plan->rounds_each) / plan->rounds_each,
        .warm_up_seconds = settings->warm_up_seconds,
        .cold = settings->cold,
        .probes = PROBE_FOR_LIMITS,
    };
}

static void keep_round(kept_rounds *kept, timed_impl *own) {
    round_times *times = &own->latest;
    for (probe_kind kind = 0; kind < PROBE_COUNT; kind++)
        for (size_t turn = 0; turn < times->probe_seconds[kind].count; turn++)
            sample_add(&kept->fractions[kind],
                       times->probe_seconds[kind].items[turn] / times->seconds.items[turn]);
    LIST_APPEND(kept->rounds, kept->round_count) =
        (bench_round){times->total_seconds / (double)times->call_count,
                      sample_median(&times->probe_seconds[MEMORY_PROBE]), times->call_count};
    const timing_doubts doubts = timed_impl_clock_doubts(own);
    for (int doubt = 0; doubt < DOUBT_COUNT; doubt++)
        kept->doubt_counts[doubt] += doubts >> doubt & 1;
}

/* A model gives the same time in every round, so it takes one for each repetition. */
static void choose_active(const bench_plan *plan, timed_workload *timed, int64_t round) {
    for (size_t i = 0; i < timed->impl_count; i++) {
        timed_impl *own = &timed->impls[i];
        own->is_left_out = !rounds_of(plan, timed)[i].is_wanted || timed_impl_is_given_up(own) ||
                           (timed_impl_is_modelled(own) && round % plan->rounds_each > 0);
    }
}

static bool run_round(const bench_plan *plan, int64_t round, char *message) {
    round_schedule *schedule = plan->schedule;
    const round_terms terms = terms_of(plan, round);
    for (size_t at = 0; at < schedule->count; at++) {
        timed_workload *timed = &schedule->workloads[at];
        choose_active(plan, timed, round);
        if (!timed_workload_is_active(timed))
            continue;
        const double rounds_done = (double)round + (double)at / (double)schedule->count;
        progress_show(timed->chosen->record.name,
                      rounds_done / (double)(plan->repetition_count * plan->rounds_each),
                      clock_seconds() - plan->start);
        if (!rounds_visit(schedule, timed, &terms, message))
            return false;
        for (size_t i = 0; i < timed->impl_count; i++)
            if (timed_impl_is_active(&timed->impls[i]))
                keep_round(&rounds_of(plan, timed)[i], &timed->impls[i]);
    }
    rounds_finish_round(schedule);
    return true;
}

/* Why an implementation that did not fail has no time after all. */
static void withdraw_if_unsound(timed_impl *own, const kept_rounds *kept, size_t round_count) {
    const loaded_code *code = own->impl->code;
    char message[MESSAGE_SIZE];
    if (own->status != VERDICT_PASS)
        return;
    if (code->replaced && !FAIL(message, "%s was replaced on disk during the run", code->replaced))
        timed_impl_stop(own, VERDICT_FAIL, message);
    else if (kept->round_count < round_count &&
             !FAIL(message, "given up after %d timeouts", own->impl->timeout_count))
        timed_impl_stop(own, VERDICT_SKIP, message);
    else if (kept->round_count == 0)
        timed_impl_stop(own, VERDICT_SKIP, "the run ended before its first round");
}

/* Takes over the rounds. */
static void add_figures(bench_row *row, const timed_impl *own, kept_rounds *kept) {
    const plugin_facts *facts = &own->impl->facts;
    const bool transfers = facts->has_own_memory && facts->clock == SEGSUM_CLOCK_MEASURED;
    row->rounds = kept->rounds;
    row->round_count = kept->round_count;
    kept->rounds = NULL;
    row->fraction_of_limit = sample_median(&kept->fractions[MEMORY_PROBE]);
    row->fraction_of_scatter_limit = sample_median(&kept->fractions[SCATTER_PROBE]);
    row->doubts = row->fraction_of_limit > HIGHEST_CREDIBLE_FRACTION ? DOUBT_ABOVE_LIMIT : 0;
    for (int doubt = 0; doubt < DOUBT_COUNT; doubt++)
        row->doubts |= (timing_doubts)(2 * kept->doubt_counts[doubt] > kept->round_count) << doubt;
    row->upload_seconds = transfers ? own->upload_seconds : NAN;
    row->download_seconds = transfers ? own->download_seconds : NAN;
    for (int i = 0; i < facts->counter_count; i++)
        LIST_APPEND(row->counters, row->counter_count) =
            (bench_counter){facts->counter_names[i], own->counters[i]};
    row->costs = *own->costs ? must(strdup(own->costs)) : NULL;
}

static void add_rows(const bench_plan *plan, timed_workload *timed) {
    for (size_t i = 0; i < timed->impl_count; i++) {
        timed_impl *own = &timed->impls[i];
        kept_rounds *kept = &rounds_of(plan, timed)[i];
        if (!kept->is_wanted || (own->is_unclaimed && timed->chosen->is_built_in))
            continue;
        const int64_t due =
            plan->repetition_count * (timed_impl_is_modelled(own) ? 1 : plan->rounds_each);
        withdraw_if_unsound(own, kept, plan->ended_early ? 0 : (size_t)due);
        bench_row row = {own->impl->record, timed->chosen->record, own->status,
                         .message = must(strdup(own->message ? own->message : "")),
                         .bytes = timed->bytes};
        if (own->status == VERDICT_PASS)
            add_figures(&row, own, kept);
        LIST_APPEND(plan->results->rows, plan->results->count) = row;
    }
}

static void add_all_rows(const bench_plan *plan) {
    plan->results->repetition_count = plan->ended_early ? 1 : (size_t)plan->repetition_count;
    for (size_t i = 0; i < plan->schedule->count; i++)
        add_rows(plan, &plan->schedule->workloads[i]);
}

/* The rounds that were finished count as one repetition. */
static void save_rounds(void *work, const char *reason) {
    (void)reason;
    bench_plan *plan = work;
    plan->ended_early = true;
    add_all_rows(plan);
}

bool measure(round_schedule *schedule, const measure_settings *settings, bench_results *results,
             char *message) {
    const size_t kept_count = schedule->count * schedule->impl_count;
    bench_plan plan = {schedule,
                       settings,
                       must(calloc(kept_count + 1, sizeof(kept_rounds))),
                       MAX(settings->repetitions, 1),
                       .start = clock_seconds(),
                       results};
    plan.rounds_each = howmany(LEAST_ROUNDS, plan.repetition_count);
    if (settings->iterations)
        plan.rounds_each = MIN(plan.rounds_each, settings->iterations);
    for (size_t i = 0; i < kept_count; i++)
        plan.kept[i].is_wanted = !schedule->workloads[i / schedule->impl_count]
                                      .impls[i % schedule->impl_count]
                                      .is_left_out;

    rescue saving = {save_rounds, &plan};
    rescue_begin(&saving);
    bool going = true;
    for (int64_t round = 0; round < plan.repetition_count * plan.rounds_each && going; round++)
        going = run_round(&plan, round, message);
    rescue_end(&saving);
    progress_clear();
    if (going)
        add_all_rows(&plan);
    for (size_t i = 0; i < kept_count; i++) {
        free(plan.kept[i].rounds);
        for (probe_kind kind = 0; kind < PROBE_COUNT; kind++)
            sample_free(&plan.kept[i].fractions[kind]);
    }
    free(plan.kept);
    return going;
}
