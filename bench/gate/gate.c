#include "bench/gate/gate.h"

#include "base/early_end.h"
#include "base/progress.h"
#include "base/text.h"
#include "bench/gate/decision.h"
#include "bench/rounds.h"
#include "reports/bench_results.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

/* Neighbouring slices are close enough in time to meet the same noise. */
static const double slice_seconds = 0.001, side_seconds = 0.016;

/* Slower calls get this many turns, as far as this time allows, since a pair has a cost of its own.
 * The time doubles in some later stages, where a workload has shown that it is noisy. */
enum { USUAL_CALLS = 8 };
static const double growth_by_stage[GATE_STAGES] = {1, 1, 2, 4, 4, 4, 4, 4};
static const double usual_pair_seconds = 0.1;

/* Pairs are made long, if that takes no more than these: a few of them to look for stalls, and all
 * of them once there seem to be some. */
enum { PAIRS_PER_LONG_ONE = 4, CALLS_TO_PROVE_STALLS = 96 };
static const double seconds_to_look = 0.6, seconds_to_prove = 6;

enum { BASELINE_TRIES = 3 };

/* Of the budget, for the step that is under way when the rest is spent. */
static const double reserved_share = 0.03;

typedef struct {
    contest *match;
    gate_row *row;
    pair_result *pairs;
    sample seconds[SIDES]; /* of one call, in each pair */
    size_t doubt_counts[DOUBT_COUNT];
    int baseline_failures; /* in a row */
    bool is_settled;
} duel;

typedef struct {
    const gate_settings *settings;
    round_schedule rounds;
    duel *duels;
    int stage;
} gate_plan;

static bool is_modelled(const gate_plan *plan) {
    return plan->settings->sides[CANDIDATE].facts.clock == SEGSUM_CLOCK_MODELLED;
}

/* A slow start is not held against the budget. So that it cannot make the later stages endless, it
 * has one of its own for those. */
static bool may_go_on(const gate_plan *plan) {
    const implementation *sides = plan->settings->sides;
    const double budget = (1 - reserved_share) * plan->settings->budget;
    return plan->rounds.timing_seconds < budget &&
           (plan->stage == 0 || plan->rounds.starting_seconds < budget) &&
           !sides[BASELINE].code->replaced && !sides[CANDIDATE].code->replaced;
}

static void decide(const gate_plan *plan, duel *own) {
    gate_row *row = own->row;
    row->baseline_seconds = sample_median(&own->seconds[BASELINE]);
    row->candidate_seconds = sample_median(&own->seconds[CANDIDATE]);
    row->decision =
        is_modelled(plan)
            ? gate_decide_exactly(row->candidate_seconds / row->baseline_seconds, row->margin)
            : gate_decide(own->pairs, row->pair_count, plan->rounds.count, row->margin);
    for (int doubt = 0; doubt < DOUBT_COUNT; doubt++)
        row->doubts |= (timing_doubts)(2 * own->doubt_counts[doubt] > row->pair_count) << doubt;
}

static void close_duel(duel *own) {
    own->is_settled = true;
    workload_free(&own->match->built);
}

static void settle(duel *own, gate_verdict found, int side) {
    const entrant *cause = &own->match->entrants[side];
    own->row->decision.verdict = found;
    own->row->is_unclaimed =
        found == GATE_SKIPPED && cause->status == VERDICT_SKIP && !own->match->is_refused;
    own->row->is_inexcusable = cause->status == VERDICT_TIMEOUT || cause->timer_is_wrong;
    own->row->message =
        own->match->is_refused
            ? must(strdup(cause->message))
            : format_text("the %s %s: %s", side == CANDIDATE ? "candidate" : "baseline",
                          cause->status == VERDICT_SKIP ? "declines it" : "failed", cause->message);
    close_duel(own);
}

/* Hangs are slow to find, so one on the very first call is not waited for again. */
static bool deserves_another_try(const duel *own, const entrant *baseline) {
    return verdict_is_failure(baseline->status) && own->baseline_failures < BASELINE_TRIES &&
           !baseline->timer_is_wrong && (baseline->has_run || baseline->status != VERDICT_TIMEOUT);
}

/* What the baseline cannot do at all is skipped, so that a fix can pass. But if it could once, then
 * the comparison is missing, and that is no pass. */
static void settle_without_baseline(const gate_plan *plan, duel *own) {
    const entrant *baseline = &own->match->entrants[BASELINE];
    const bool was_lost = own->row->pair_count > 0 || (baseline->died && baseline->has_run) ||
                          verdict_is_failure(baseline->impl->opening);
    decide(plan, own);
    if (own->row->decision.verdict == GATE_REGRESSION)
        close_duel(own);
    else
        settle(own,
               baseline->timer_is_wrong ? GATE_ERROR
               : was_lost               ? GATE_INCONCLUSIVE
                                        : GATE_SKIPPED,
               BASELINE);
}

static void handle_failure(const gate_plan *plan, duel *own) {
    entrant *baseline = &own->match->entrants[BASELINE],
            *candidate = &own->match->entrants[CANDIDATE];
    const bool candidate_is_wrong =
        candidate->status != VERDICT_PASS && !candidate->declined && !own->match->is_refused;
    own->baseline_failures++;
    if (candidate_is_wrong) {
        settle(own, GATE_ERROR, CANDIDATE);
    } else if (baseline->status == VERDICT_PASS) {
        settle(own,
               own->match->chosen->is_optional && candidate->status == VERDICT_SKIP ? GATE_SKIPPED
                                                                                    : GATE_ERROR,
               CANDIDATE);
    } else if (deserves_another_try(own, baseline)) {
        entrant_forgive(baseline);
        entrant_forgive(candidate);
    } else {
        settle_without_baseline(plan, own);
    }
}

static void keep_pair(duel *own) {
    entrant *sides = own->match->entrants;
    round_times *baseline = &sides[BASELINE].latest, *candidate = &sides[CANDIDATE].latest;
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
        sample_add(&own->seconds[side], sample_median(&sides[side].latest.seconds));
    own->baseline_failures = 0;

    const timing_doubts doubts = entrant_clock_doubts(&sides[CANDIDATE]);
    for (int doubt = 0; doubt < DOUBT_COUNT; doubt++)
        own->doubt_counts[doubt] += doubts >> doubt & 1;
    /* Only one pair has probes, so their fastest counts: noise can then only hide the warning. */
    const double limit = sample_quantile(&candidate->probe_seconds[MEMORY_PROBE], 0);
    if (limit / sample_median(&candidate->seconds) > HIGHEST_CREDIBLE_FRACTION)
        own->row->doubts |= DOUBT_ABOVE_LIMIT;
}

static round_terms terms_of(const gate_plan *plan, const duel *own) {
    const size_t pair_count = own->row->pair_count;
    const entrant *sides = own->match->entrants;
    const double turn_seconds = sides[BASELINE].call_seconds + sides[CANDIDATE].call_seconds;
    const double growth = growth_by_stage[plan->stage];
    if (pair_count == 0) /* The calls' times are not known yet, and they may be slow. */
        return (round_terms){2 * side_seconds, slice_seconds, .probes = PROBE_FOR_CHEATING};
    round_terms terms = {growth * side_seconds, slice_seconds};
    terms.least_calls = llround(growth * fmin(usual_pair_seconds / turn_seconds, USUAL_CALLS));
    if (own->row->decision.stalls)
        terms.least_calls = llround(fmin(seconds_to_prove / turn_seconds, CALLS_TO_PROVE_STALLS));
    else if (pair_count % PAIRS_PER_LONG_ONE == 1 &&
             LONG_PAIR_CALLS * turn_seconds <= seconds_to_look)
        terms.least_calls = LONG_PAIR_CALLS;
    return terms;
}

static bool time_pair(gate_plan *plan, duel *own, char *message) {
    char task[64];
    snprintf(task, sizeof task, "at most; stage %d, %s", plan->stage + 1, own->row->workload.name);
    progress_show(task, plan->rounds.timing_seconds / plan->settings->budget,
                  plan->rounds.timing_seconds);
    /* Giving the baseline up would leave the other workloads uncompared. The budget limits its
     * hangs. */
    plan->settings->sides[BASELINE].timeout_count = 0;
    const round_terms terms = terms_of(plan, own);
    if (!rounds_visit(&plan->rounds, own->match, &terms, message))
        return false;
    if (entrant_plays(&own->match->entrants[BASELINE]) &&
        entrant_plays(&own->match->entrants[CANDIDATE]))
        keep_pair(own);
    else
        handle_failure(plan, own);
    return true;
}

static bool run_stage(gate_plan *plan, char *message) {
    duel *first = plan->duels, *end = first + plan->rounds.count;
    const size_t pair_count = is_modelled(plan) ? 1 : gate_stage_pairs(plan->stage);
    for (bool timed_any = true; timed_any;) {
        timed_any = false;
        for (duel *own = first; own < end && may_go_on(plan); own++) {
            if (own->is_settled || own->row->pair_count >= pair_count)
                continue;
            if (!time_pair(plan, own, message))
                return false;
            timed_any = true;
        }
        rounds_finish_round(&plan->rounds);
    }
    for (duel *own = first; own < end; own++) {
        if (!own->is_settled)
            decide(plan, own);
        if (own->row->decision.verdict != GATE_INCONCLUSIVE)
            close_duel(own);
    }
    return true;
}

/* As when the budget is spent, the pairs so far decide what they can. */
static void save_pairs(void *work, const char *reason) {
    (void)reason;
    const gate_plan *plan = work;
    for (duel *own = plan->duels; own < plan->duels + plan->rounds.count; own++)
        if (!own->is_settled)
            decide(plan, own);
}

bool gate_run(const gate_settings *settings, const workload_list *workloads, gate_row *rows,
              char *message) {
    gate_plan plan = {settings, rounds_open(workloads, settings->sides, SIDES, settings->max_bytes),
                      must(calloc(workloads->count + 1, sizeof(duel)))};
    for (size_t i = 0; i < workloads->count; i++)
        plan.duels[i] = (duel){&plan.rounds.contests[i], &rows[i]};
    rescue saving = {save_pairs, &plan};
    rescue_begin(&saving);
    bool going = true;
    for (; plan.stage < GATE_STAGES && going && may_go_on(&plan); plan.stage++)
        going = run_stage(&plan, message);
    rescue_end(&saving);
    progress_clear();
    for (size_t i = 0; i < workloads->count; i++) {
        free(plan.duels[i].pairs);
        for (int side = 0; side < SIDES; side++)
            sample_free(&plan.duels[i].seconds[side]);
    }
    free(plan.duels);
    rounds_close(&plan.rounds);
    return going;
}
