#include "bench/gate/gate.h"

#include "base/early_end.h"
#include "base/progress.h"
#include "bench/gate/pair_length.h"
#include "bench/rounds.h"

#include <math.h>
#include <stdlib.h>

/* Of the budget, for the step that is under way when the rest is spent. */
static const double reserved_share = 0.03;

/* After its first stage, a workload waits while it has had this many times another's time. */
static const double fair_share = 2;

/* Workloads that look slower get short rounds of their own, if a full round takes this many times
 * as long as starting its workers, and longer than one of those. */
static const double starts_in_a_long_round = 8, short_round_seconds = 0.5;

/* After a regression the verdict is certain. So many more may still show how far it reaches. */
enum { LAST_PAIRS = 512, LAST_FULL_ROUNDS = 8 };

typedef struct {
    size_t pairs, rounds, full_rounds;
} gate_counts;

typedef struct {
    const gate_settings *settings;
    round_schedule rounds;
    comparison *first, *end;
    gate_counts done;
    double full_round_seconds; /* of the latest */
    gate_row *regression;      /* the first, unless the gate keeps going */
    gate_counts at_regression;
    bool is_over;
} gate_plan;

static bool has_waited_enough(const gate_plan *plan) {
    return plan->regression &&
           (plan->done.pairs >= plan->at_regression.pairs + LAST_PAIRS ||
            plan->done.full_rounds > plan->at_regression.full_rounds + LAST_FULL_ROUNDS);
}

/* A slow start is not held against the budget. So that it cannot make the later stages endless, it
 * has one of its own for those. */
static bool may_go_on(const gate_plan *plan) {
    const implementation *sides = plan->settings->sides;
    const double budget = (1 - reserved_share) * plan->settings->budget;
    const bool is_first_stage = plan->done.full_rounds < gate_stage_pairs(0);
    return !plan->is_over && !has_waited_enough(plan) && plan->rounds.timing_seconds < budget &&
           (is_first_stage || plan->rounds.starting_seconds < budget) &&
           !sides[BASELINE].code->replaced && !sides[CANDIDATE].code->replaced;
}

static double seconds_a_start(const gate_plan *plan) {
    return plan->rounds.starting_seconds / fmax((double)plan->done.rounds, 1);
}

/* Otherwise the large workloads would spend the budget on a few pairs each, where the small ones
 * could have had enough to decide. A pair that costs less than the round's start is not saved. */
static bool is_due(const gate_plan *plan, const comparison *own, double least_seconds) {
    return own->stage == 0 || own->timed_seconds <= fair_share * least_seconds ||
           own->timed_seconds / (double)own->row->pair_count <= seconds_a_start(plan);
}

/* Each kernel at each size is enough for a first look. */
static bool has_earlier_like(const gate_plan *plan, const comparison *own) {
    const workload *chosen = own->timed->chosen;
    for (const comparison *earlier = plan->first; earlier < own; earlier++)
        if (earlier->timed->chosen->kernel == chosen->kernel &&
            earlier->timed->chosen->record.size == chosen->record.size)
            return true;
    return false;
}

static bool is_open(const gate_plan *plan, const comparison *own) {
    if (own->is_settled || !plan->settings->is_first_look)
        return !own->is_settled;
    return own->row->pair_count > 0 ? own->glaring_seconds > 0 : !has_earlier_like(plan, own);
}

/* The last open workloads have a small share of the pairs, but then each pair needs a round. */
static void show_progress(const gate_plan *plan) {
    size_t settled_count = 0;
    double done = 0, rounds_left = 0;
    for (const comparison *own = plan->first; own < plan->end; own++) {
        settled_count += own->is_settled;
        done += comparison_share_done(own);
        if (!own->is_settled && own->stage > 0)
            rounds_left =
                fmax(rounds_left, (double)(gate_stage_pairs(own->stage) - own->row->pair_count));
    }
    const double spent = plan->rounds.timing_seconds + plan->rounds.starting_seconds;
    const double share = fmin(done / (double)plan->rounds.count,
                              spent / (spent + rounds_left * seconds_a_start(plan)));
    char task[64] = "a first look";
    if (!plan->settings->is_first_look)
        snprintf(task, sizeof task, "round %zu, %zu of %zu workloads decided",
                 plan->done.rounds + 1, settled_count, plan->rounds.count);
    progress_show(task, share, spent);
}

/* A model takes one pair of each workload, so none of its pairs is wasted. */
static void note_regression(gate_plan *plan, const comparison *own) {
    const gate_settings *settings = plan->settings;
    progress_clear();
    gate_announce(stderr, settings->results, own->row);
    if (plan->regression || settings->keeps_going ||
        settings->sides[CANDIDATE].facts.clock == SEGSUM_CLOCK_MODELLED)
        return;
    plan->regression = own->row;
    plan->at_regression = plan->done;
}

static bool time_pair(gate_plan *plan, comparison *own, round_load load, char *message) {
    show_progress(plan);
    /* Giving the baseline up would leave the other workloads uncompared. The budget limits its
     * hangs. */
    plan->settings->sides[BASELINE].timeout_count = 0;
    round_terms terms = pair_terms(own, load);
    /* What a first look finds is forgotten unless it is slowness, and the gate proper does these.
     */
    for (int side = 0; side < SIDES && plan->settings->is_first_look; side++) {
        own->timed->impls[side].is_verified_exactly = true;
        terms.probes = NO_PROBES;
    }
    if (!rounds_visit(&plan->rounds, own->timed, &terms, message))
        return false;
    const bool failed = verdict_is_failure(own->timed->impls[BASELINE].status) ||
                        verdict_is_failure(own->timed->impls[CANDIDATE].status);
    comparison_record(own);
    plan->done.pairs++;
    own->row->is_glaring = own->row->ended_the_gate = comparison_is_glaring(own);
    plan->is_over = own->row->is_glaring || (failed && plan->settings->is_first_look);
    if (own->row->decision.verdict == GATE_REGRESSION && !plan->settings->is_first_look)
        note_regression(plan, own);
    return true;
}

static bool wants_short_round(const gate_plan *plan) {
    if (plan->settings->is_first_look ||
        plan->full_round_seconds <
            fmax(starts_in_a_long_round * seconds_a_start(plan), short_round_seconds))
        return false;
    for (const comparison *own = plan->first; own < plan->end; own++)
        if (comparison_looks_slower(own))
            return true;
    return false;
}

/* A workload is decided at fixed numbers of pairs, so taking some of them sooner adds no risk. */
static bool run_round(gate_plan *plan, char *message) {
    double least_seconds = INFINITY;
    round_load load = {.start_seconds = seconds_a_start(plan)};
    for (const comparison *own = plan->first; own < plan->end; own++)
        if (is_open(plan, own)) {
            least_seconds = fmin(least_seconds, own->timed_seconds);
            load.usual_seconds += pair_usual_seconds(own);
        }
    plan->is_over = least_seconds == INFINITY;
    const bool is_short = wants_short_round(plan);
    const double start = plan->rounds.timing_seconds;
    for (comparison *own = plan->first; own < plan->end && may_go_on(plan); own++) {
        const bool is_wanted = is_short
                                   ? comparison_looks_slower(own) &&
                                         plan->rounds.timing_seconds < start + short_round_seconds
                                   : is_open(plan, own) && is_due(plan, own, least_seconds);
        if (is_wanted && !time_pair(plan, own, load, message))
            return false;
    }
    rounds_finish_round(&plan->rounds);
    plan->done.rounds++;
    plan->done.full_rounds += !is_short;
    if (!is_short)
        plan->full_round_seconds = plan->rounds.timing_seconds - start;
    return true;
}

/* When the budget is spent or the run ends early, the pairs so far decide what they can. */
static void cut_short(void *work, const char *reason) {
    (void)reason;
    const gate_plan *plan = work;
    for (comparison *own = plan->first; own < plan->end; own++)
        comparison_cut_short(own);
}

bool gate_run(const gate_settings *settings, const workload_list *workloads, gate_row *rows,
              char *message) {
    gate_plan plan = {settings, rounds_open(workloads, settings->sides, SIDES, settings->max_bytes),
                      must(calloc(workloads->count + 1, sizeof(comparison)))};
    plan.end = plan.first + workloads->count;
    for (size_t i = 0; i < workloads->count; i++)
        plan.first[i] = (comparison){&plan.rounds.workloads[i], &rows[i], workloads->count};
    rescue saving = {cut_short, &plan};
    rescue_begin(&saving);
    bool going = true;
    while (going && may_go_on(&plan))
        going = run_round(&plan, message);
    if (has_waited_enough(&plan))
        plan.regression->ended_the_gate = true;
    cut_short(&plan, NULL);
    rescue_end(&saving);
    progress_clear();
    for (comparison *own = plan.first; own < plan.end; own++)
        comparison_free(own);
    free(plan.first);
    rounds_close(&plan.rounds);
    return going;
}
