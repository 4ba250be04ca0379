#include "bench/gate/comparison.h"

#include "base/list.h"
#include "base/text.h"
#include "reports/bench_results.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

/* No noise keeps every slice of one side this far behind every slice of the other for so long. */
static const double glaring_factor = 4, seconds_to_be_glaring = 2;

/* It looks slower while this share of its pairs are past the margin, until it has had the stages
 * in which that would be proved. */
static const double suspect_share = 0.75;
enum { LEAST_PAIRS_TO_SUSPECT = 3, STAGES_TO_SUSPECT = 3 };

enum { BASELINE_TRIES = 3 };

static timed_impl *side_of(const comparison *own, int side) {
    return &own->timed->impls[side];
}

static bool is_modelled(const comparison *own) {
    return timed_impl_is_modelled(side_of(own, CANDIDATE));
}

static void decide(comparison *own) {
    gate_row *row = own->row;
    row->baseline_seconds = sample_median(&own->seconds[BASELINE]);
    row->candidate_seconds = sample_median(&own->seconds[CANDIDATE]);
    row->decision =
        is_modelled(own)
            ? gate_decide_exactly(row->candidate_seconds / row->baseline_seconds, row->margin)
            : gate_decide(own->pairs, row->pair_count, own->workload_count, row->margin);
    for (int doubt = 0; doubt < DOUBT_COUNT; doubt++)
        row->doubts |= (timing_doubts)(2 * own->doubt_counts[doubt] > row->pair_count) << doubt;
}

static char *blame_regression(const comparison *own) {
    bench_counter counters[SIDES][MAX_COUNTERS];
    call_costs costs[SIDES];
    for (int side = 0; side < SIDES; side++) {
        const timed_impl *one = side_of(own, side);
        const plugin_facts *facts = &one->impl->facts;
        for (int i = 0; i < facts->counter_count; i++)
            counters[side][i] = (bench_counter){facts->counter_names[i], one->counters[i]};
        costs[side] = (call_costs){one->latest.total_seconds, counters[side],
                                   (size_t)facts->counter_count, one->costs};
    }
    char text[MESSAGE_SIZE] = "";
    describe_growth(&costs[BASELINE], &costs[CANDIDATE], text);
    return *text ? must(strdup(text)) : NULL;
}

static void settle_by_failure(comparison *own, gate_verdict found, int side) {
    const timed_impl *cause = side_of(own, side);
    own->row->decision.verdict = found;
    own->row->is_inexcusable = cause->status == VERDICT_TIMEOUT || cause->timer_is_wrong;
    own->row->is_new_claim = found == GATE_SKIPPED && cause->is_unclaimed;
    own->row->message =
        own->timed->is_refused
            ? must(strdup(cause->message))
            : format_text("the %s %s: %s", side == CANDIDATE ? "candidate" : "baseline",
                          cause->status == VERDICT_SKIP ? "declines it" : "failed", cause->message);
    own->is_settled = true;
}

/* Hangs are slow to find, so one on the very first call is not waited for again. */
static bool deserves_another_try(const comparison *own, const timed_impl *baseline) {
    return verdict_is_failure(baseline->status) && own->baseline_failures < BASELINE_TRIES &&
           !baseline->timer_is_wrong && (baseline->has_run || baseline->status != VERDICT_TIMEOUT);
}

/* What the baseline cannot do at all is skipped, so that a fix can pass. But if it could once, then
 * the comparison is missing, and that is no pass. */
static void settle_without_baseline(comparison *own) {
    const timed_impl *baseline = side_of(own, BASELINE);
    const bool was_lost = own->row->pair_count > 0 || (baseline->died && baseline->has_run) ||
                          verdict_is_failure(baseline->impl->opening);
    decide(own);
    if (own->row->decision.verdict == GATE_REGRESSION)
        own->is_settled = true;
    else
        settle_by_failure(own,
                          baseline->timer_is_wrong ? GATE_ERROR
                          : was_lost               ? GATE_INCONCLUSIVE
                                                   : GATE_SKIPPED,
                          BASELINE);
}

static void handle_failure(comparison *own) {
    timed_impl *baseline = side_of(own, BASELINE), *candidate = side_of(own, CANDIDATE);
    const bool candidate_is_wrong =
        candidate->status != VERDICT_PASS && !candidate->declined && !own->timed->is_refused;
    own->baseline_failures++;
    if (candidate_is_wrong || baseline->status == VERDICT_PASS) {
        settle_by_failure(own, candidate->is_too_much_work ? GATE_REGRESSION : GATE_ERROR,
                          CANDIDATE);
    } else if (deserves_another_try(own, baseline)) {
        timed_impl_clear_failure(baseline);
        timed_impl_clear_failure(candidate);
    } else {
        settle_without_baseline(own);
    }
}

static void note_doubts(comparison *own) {
    round_times *times = &side_of(own, CANDIDATE)->latest;
    const timing_doubts doubts = timed_impl_clock_doubts(side_of(own, CANDIDATE));
    for (int doubt = 0; doubt < DOUBT_COUNT; doubt++)
        own->doubt_counts[doubt] += doubts >> doubt & 1;
    /* Only one pair has probes, so their fastest counts: noise can then only hide the warning. */
    const double limit = sample_quantile(&times->probe_seconds[MEMORY_PROBE], 0);
    if (limit / sample_median(&times->seconds) > HIGHEST_CREDIBLE_FRACTION)
        own->row->doubts |= DOUBT_ABOVE_LIMIT;
}

static void keep_pair(comparison *own) {
    round_times *baseline = &side_of(own, BASELINE)->latest,
                *candidate = &side_of(own, CANDIDATE)->latest;
    sample ratios = {0};
    for (size_t turn = 0; turn < baseline->seconds.count; turn++)
        sample_add(&ratios, log(candidate->seconds.items[turn] / baseline->seconds.items[turn]));
    const double baseline_mean = baseline->total_seconds / (double)baseline->call_count;
    LIST_APPEND(own->pairs, own->row->pair_count) =
        (pair_result){exp(sample_median(&ratios)),
                      candidate->total_seconds / (double)candidate->call_count / baseline_mean,
                      baseline->total_seconds, MIN(baseline->call_count, candidate->call_count)};
    sample_free(&ratios);
    for (int side = 0; side < SIDES; side++)
        sample_add(&own->seconds[side], sample_median(&side_of(own, side)->latest.seconds));
    own->baseline_failures = 0;
    own->timed_seconds += baseline->total_seconds + candidate->total_seconds;
    const bool is_glaring = !is_modelled(own) && sample_quantile(&candidate->seconds, 0) >
                                                     glaring_factor * (1 + own->row->margin / 100) *
                                                         sample_quantile(&baseline->seconds, 1);
    own->glaring_seconds = is_glaring ? own->glaring_seconds + candidate->total_seconds : 0;
    note_doubts(own);
}

bool comparison_is_glaring(const comparison *own) {
    return own->glaring_seconds >= seconds_to_be_glaring;
}

void comparison_record(comparison *own) {
    gate_row *row = own->row;
    row->was_run |= side_of(own, CANDIDATE)->has_run;
    if (!timed_impl_is_active(side_of(own, BASELINE)) ||
        !timed_impl_is_active(side_of(own, CANDIDATE))) {
        handle_failure(own);
        return;
    }
    keep_pair(own);
    if (!is_modelled(own) && !comparison_is_glaring(own) &&
        row->pair_count < gate_stage_pairs(own->stage))
        return;
    decide(own);
    if (is_modelled(own) && row->decision.verdict == GATE_REGRESSION)
        row->growth = blame_regression(own);
    if (comparison_is_glaring(own))
        row->decision =
            (gate_decision){GATE_REGRESSION, .ratio = row->decision.ratio, row->decision.low,
                            row->decision.high, row->decision.total_ratio};
    if (row->decision.verdict != GATE_INCONCLUSIVE || ++own->stage == GATE_STAGES)
        own->is_settled = true;
}

bool comparison_looks_slower(const comparison *own) {
    const size_t count = own->row->pair_count;
    if (own->is_settled || count < LEAST_PAIRS_TO_SUSPECT || own->stage >= STAGES_TO_SUSPECT)
        return false;
    size_t slow_count = 0;
    for (size_t i = 0; i < count; i++)
        slow_count += own->pairs[i].typical_ratio > 1 + own->row->margin / 100;
    return (double)slow_count >= suspect_share * (double)count;
}

double comparison_share_done(const comparison *own) {
    return own->is_settled ? 1
                           : (double)own->row->pair_count / (double)gate_stage_pairs(own->stage);
}

void comparison_cut_short(comparison *own) {
    if (!own->is_settled)
        decide(own);
}

void comparison_free(comparison *own) {
    free(own->pairs);
    for (int side = 0; side < SIDES; side++)
        sample_free(&own->seconds[side]);
}
