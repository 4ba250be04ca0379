#include "bench/gate/gate.h"

#include "base/early_end.h"
#include "base/progress.h"
#include "bench/rounds.h"

#include <math.h>
#include <stdlib.h>

/* Of the budget, for the step that is under way when the rest is spent. */
static const double reserved_share = 0.03;

/* After its first stage, a workload waits while it has had this many times another's time. */
static const double fair_share = 2;

typedef struct {
    const gate_settings *settings;
    round_schedule rounds;
    comparison *first, *end;
    size_t round_count;
    bool is_over;
} gate_plan;

/* A slow start is not held against the budget. So that it cannot make the later stages endless, it
 * has one of its own for those. */
static bool may_go_on(const gate_plan *plan) {
    const implementation *sides = plan->settings->sides;
    const double budget = (1 - reserved_share) * plan->settings->budget;
    const bool is_first_stage = plan->round_count < gate_stage_pairs(0, plan->rounds.count);
    return !plan->is_over && plan->rounds.timing_seconds < budget &&
           (is_first_stage || plan->rounds.starting_seconds < budget) &&
           !sides[BASELINE].code->replaced && !sides[CANDIDATE].code->replaced;
}

/* Otherwise the large workloads would spend the budget on a few pairs each, where the small ones
 * could have had enough to decide. A pair that costs less than the round's start is not saved. */
static bool is_due(const gate_plan *plan, const comparison *own, double least_seconds) {
    return own->stage == 0 || own->timed_seconds <= fair_share * least_seconds ||
           own->timed_seconds / (double)own->row->pair_count <=
               plan->rounds.starting_seconds / (double)plan->round_count;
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

static bool time_pair(gate_plan *plan, comparison *own, char *message) {
    char task[64];
    snprintf(task, sizeof task, "at most; stage %d, %s", own->stage + 1, own->row->workload.name);
    progress_show(task, plan->rounds.timing_seconds / plan->settings->budget,
                  plan->rounds.timing_seconds);
    /* Giving the baseline up would leave the other workloads uncompared. The budget limits its
     * hangs. */
    plan->settings->sides[BASELINE].timeout_count = 0;
    const round_terms terms = comparison_terms(own);
    if (!rounds_visit(&plan->rounds, own->timed, &terms, message))
        return false;
    const bool failed = verdict_is_failure(own->timed->impls[BASELINE].status) ||
                        verdict_is_failure(own->timed->impls[CANDIDATE].status);
    comparison_record(own);
    own->row->ended_the_gate = comparison_is_glaring(own);
    plan->is_over = own->row->ended_the_gate || (failed && plan->settings->is_first_look);
    return true;
}

static bool run_round(gate_plan *plan, char *message) {
    double least_seconds = INFINITY;
    for (const comparison *own = plan->first; own < plan->end; own++)
        least_seconds =
            is_open(plan, own) ? fmin(least_seconds, own->timed_seconds) : least_seconds;
    plan->is_over = least_seconds == INFINITY;
    for (comparison *own = plan->first; own < plan->end && may_go_on(plan); own++)
        if (is_open(plan, own) && is_due(plan, own, least_seconds) &&
            !time_pair(plan, own, message))
            return false;
    rounds_finish_round(&plan->rounds);
    plan->round_count++;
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
    cut_short(&plan, NULL);
    rescue_end(&saving);
    progress_clear();
    for (comparison *own = plan.first; own < plan.end; own++)
        comparison_free(own);
    free(plan.first);
    rounds_close(&plan.rounds);
    return going;
}
