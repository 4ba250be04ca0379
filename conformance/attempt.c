#include "conformance/attempt.h"

#include "conformance/chosen_case.h"
#include "conformance/coverage.h"
#include "conformance/patterns.h"

#include <inttypes.h>
#include <math.h>
#include <sys/param.h>

/* A user's own cases are few, and may be saved failures that need these calls. */
static const double own_case_repeat_seconds = 1;

static const char too_large[] = "too large for --max-memory";

/* Twice the size may take this many times as long: a cubic kernel's 8, and some noise. */
enum { STEEPEST_DOUBLING = 12, MOST_HALVINGS = 12 };

/* The steps by which a hollow table is approached. */
enum { FIRST_TABLE_BYTES = 32 << 10, TABLE_GROWTH = 8 };

trial_rules rules_for(const case_suite *suite, const suite_case *chosen, int32_t repeat_count) {
    trial_rules rules = {0};
    if (chosen->sweep) {
        rules = chosen->sweep->rules;
        rules.interrupts_threads = chosen->sweep->varies_threads && rules.repeat_count > 0;
        rules.max_workspace = suite->max_sweep_bytes;
    } else if (chosen->is_users_own) {
        rules.repeat_seconds = own_case_repeat_seconds;
        rules.unaligns_each = true;
    }
    if (repeat_count > 0) {
        rules.repeat_count = MAX(rules.repeat_count, repeat_count);
        rules.repeat_seconds = INFINITY;
        rules.interrupts_threads = true;
    }
    return rules;
}

static bool is_covered(const implementation *impl, segsum_claim *terms, trial_result *result) {
    result->is_unclaimed =
        claims_cover(&impl->facts.claims, &result->plan, terms, result->message) != SEGSUM_OK;
    return !result->is_unclaimed;
}

/* These two leave the result a skip, with its reason, unless the case is to be built. */

static bool is_entry_worth_building(const implementation *impl, const suite_case *chosen,
                                    trial_result *result) {
    *result = (trial_result){VERDICT_SKIP};
    if (!chosen->plan)
        return FAIL(result->message, "%s", too_large);
    result->plan = *chosen->plan;
    segsum_claim terms;
    return is_covered(impl, &terms, result);
}

static bool is_sweep_worth_building(const implementation *impl, const case_suite *suite,
                                    const suite_case *chosen, trial_result *result) {
    const sweep_case *sweep = chosen->sweep;
    *result = (trial_result){VERDICT_SKIP, .plan = {{.dtype = chosen->dtype}, 1, {sweep->sizes}}};
    segsum_claim terms;
    if (!is_covered(impl, &terms, result) ||
        !trial_may_send(&terms, sweep->flaw == FLAW_NONE, result))
        return false;
    return sweep_bytes(sweep, chosen->dtype) <= suite->max_sweep_bytes ||
           FAIL(result->message, "%s", too_large);
}

/* The earlier call by which the sweep might not finish in time, or NULL. */
static timed_call *find_warning(const case_attempt *attempt) {
    const sweep_case *sweep = attempt->chosen->sweep;
    /* A case of more than two kinds of call gets no more time in all. */
    const int call_count = 1 + __builtin_popcount(sweep->rules.calls) +
                           (sweep->rules.unaligns_each ? INPUT_COUNT - 1 : 0) +
                           (sweep->rules.calls & CALL_WITH_PATTERNS ? ABOUT_PATTERN_COUNT : 0);
    const double patience =
        implementation_patience(attempt->impl, sweep_bytes(sweep, attempt->chosen->dtype));
    const plan_step used = sweep_sizes_in_use(sweep);
    return pace_find_warning(&attempt->history->speed, &used, patience * 2 / call_count);
}

/* The other jobs may have slowed that call, and no case is to be skipped because of them. */
static void time_again_alone(const case_attempt *attempt, timed_call *call) {
    chosen_case earlier;
    sum_problem problem;
    choose_case(attempt->history->claims, attempt->suite, call->crowded_case, &earlier);
    call->crowded_case = NULL;
    forget_built_problem(&earlier);
    if (!suite_build(attempt->suite, &earlier.tried, &problem, (char[MESSAGE_SIZE]){0}))
        return;
    trial_rules rules = rules_for(attempt->suite, &earlier.tried, 0);
    rules.calls = NO_FURTHER_CALL;
    rules.repeat_count = 0;
    trial_result result;
    trial_run(attempt->impl, &problem, rules, &result);
    call->seconds = fmin(call->seconds, result.call_seconds);
    problem_free(&problem);
}

static bool is_too_slow(const case_attempt *attempt) {
    timed_call *warning = find_warning(attempt);
    if (!warning || !warning->crowded_case)
        return warning;
    time_again_alone(attempt, warning);
    return find_warning(attempt);
}

static void try_in_place_of(implementation *impl, const suite_case *chosen, const sweep_case *other,
                            trial_rules rules, trial_result *result) {
    sum_problem problem;
    rules.repeat_count = 0;
    sweep_build(other, chosen->dtype, &problem);
    trial_run(impl, &problem, rules, result);
    problem_free(&problem);
}

static void try_halved(implementation *impl, const suite_case *chosen, int times, trial_rules rules,
                       trial_result *result) {
    const sweep_case smaller = sweep_halved(chosen->sweep, times);
    const int timeout_count = impl->timeout_count;
    try_in_place_of(impl, chosen, &smaller, rules, result);
    impl->timeout_count = timeout_count;
}

/* A slow plugin's time climbs towards the timeout as the case is doubled up to its size. One that
 * hangs is quick until it stops answering. */
static bool is_merely_slow(implementation *impl, const suite_case *chosen, trial_rules rules,
                           double own_seconds, double patience) {
    double seconds = own_seconds == INFINITY ? 0 : own_seconds;
    for (int times = MOST_HALVINGS; times > 0 && seconds < patience / STEEPEST_DOUBLING; times--) {
        trial_result smaller;
        try_halved(impl, chosen, times, rules, &smaller);
        if (smaller.outcome != VERDICT_PASS)
            return false;
        seconds = smaller.call_seconds;
    }
    return seconds >= patience / STEEPEST_DOUBLING;
}

/* Likewise on a simulator, whose budget stands for the timeout. */
static bool is_endless(implementation *impl, const suite_case *chosen, trial_rules rules,
                       double own_share) {
    double share = own_share;
    for (int times = MOST_HALVINGS; times > 0 && share < 1.0 / STEEPEST_DOUBLING; times--) {
        trial_result smaller;
        try_halved(impl, chosen, times, rules, &smaller);
        if (smaller.outcome != VERDICT_PASS)
            return smaller.is_stalled || smaller.outcome != VERDICT_SKIP;
        share = smaller.budget_share;
    }
    return share < 1.0 / STEEPEST_DOUBLING;
}

static void judge_stall(implementation *impl, const suite_case *chosen, trial_rules rules,
                        trial_result *result) {
    if (!is_endless(impl, chosen, rules, result->budget_share)) {
        fail_in(result->message, "too much work to simulate");
        return;
    }
    impl->timeout_count++;
    fail_in(result->message, "an endless loop, since smaller copies of the case end quickly");
    result->outcome = VERDICT_TIMEOUT;
}

/* One that leaks has no memory for a tiny case either. */
static bool is_merely_small(implementation *impl, const suite_case *chosen, trial_rules rules) {
    trial_result tiny;
    try_halved(impl, chosen, MOST_HALVINGS, rules, &tiny);
    return tiny.outcome == VERDICT_PASS;
}

/* A sweep may fail a wrong plugin, but never one that is only slow or short of memory. */
static void forgive_limits(implementation *impl, const suite_case *chosen, trial_rules rules,
                           case_history *history, trial_result *result) {
    const double patience =
        implementation_patience(impl, sweep_bytes(chosen->sweep, chosen->dtype));
    if (result->ran_out_of_memory && result->call_seconds == INFINITY &&
        is_merely_small(impl, chosen, rules)) {
        fail_in(result->message, "too large for its memory");
        result->outcome = VERDICT_SKIP;
    } else if (result->outcome == VERDICT_TIMEOUT &&
               is_merely_slow(impl, chosen, rules, result->call_seconds, patience)) {
        impl->timeout_count--;
        pace_note(&history->speed, &chosen->sweep->sizes, INFINITY, NULL);
        history->fills_tables |= chosen->sweep->is_hollow;
        fail_in(result->message, "too slow");
        result->outcome = VERDICT_SKIP;
    } else if (result->is_stalled) {
        judge_stall(impl, chosen, rules, result);
    }
}

/* Whether the next step might take more than a gibibyte, or than --max-memory. */
static bool uses_much_memory(const case_suite *suite, const trial_result *result) {
    return result->touched_bytes > MIN(suite->max_sweep_bytes, (size_t)1 << 30) / TABLE_GROWTH;
}

/* A right plugin may copy or convert its whole table, and a hollow one would then take all the
 * machine's memory. So the table grows to its size in steps, and a step that takes much new memory
 * is the last. That ends every later case too: a plugin may keep the memory, and then seems to need
 * none until the step after. If this returns false, `result` stands for the case. */
static bool leaves_table_hollow(implementation *impl, const case_suite *suite,
                                const suite_case *chosen, trial_rules rules, case_history *history,
                                trial_result *result) {
    const plan_step *whole = &chosen->sweep->sizes;
    const size_t bytes = (size_t)(whole->row_count * whole->width) * dtype_size(chosen->dtype);
    if (!shared_tensor_can_map(bytes))
        return FAIL(result->message,
                    "too large for the address space or the file size that ulimit allows");
    int64_t share = 1;
    while (bytes / (size_t)share > FIRST_TABLE_BYTES)
        share *= TABLE_GROWTH;
    if (share == 1)
        return true;
    rules.calls = NO_FURTHER_CALL;
    for (bool is_first = true; share > 1 && !history->fills_tables; is_first = false) {
        sweep_case smaller = *chosen->sweep;
        smaller.sizes.row_count /= share;
        try_in_place_of(impl, chosen, &smaller, rules, result);
        if (result->outcome != VERDICT_PASS)
            return fail_in(result->message, "with a table of only %" PRId64 " rows",
                           smaller.sizes.row_count);
        /* The first call may load a compiler, which is no sign of anything. */
        history->fills_tables = !is_first && uses_much_memory(suite, result);
        share /= TABLE_GROWTH;
    }
    *result = (trial_result){VERDICT_SKIP, .plan = {{.dtype = chosen->dtype}, 1, {*whole}}};
    return !history->fills_tables ||
           FAIL(result->message, "too large: it spends memory or time on rows that no index names");
}

/* Threads race only where they have the cores to themselves. A hollow table's case may take any
 * amount of memory, and what it takes decides whether the next one runs. */
static bool must_run_alone(const case_attempt *attempt) {
    const plugin_facts *facts = &attempt->impl->facts;
    const sweep_case *sweep = attempt->chosen->sweep;
    return (attempt->rules.interrupts_threads && facts->thread_count > 1 &&
            facts->kind != SEGSUM_KIND_SIMULATED) ||
           suite_case_bytes(attempt->chosen) > attempt->shared_bytes ||
           (sweep && (sweep->is_hollow || find_warning(attempt)));
}

static bool build_and_try(const case_attempt *attempt, trial_rules rules, trial_result *result,
                          char *message) {
    sum_problem problem;
    if (!suite_build(attempt->suite, attempt->chosen, &problem, message))
        return false;
    const int64_t longest = attempt->measures_segments ? measure_longest_segment(&problem) : 0;
    trial_run(attempt->impl, &problem, rules, result);
    result->longest_segment = longest;
    problem_free(&problem);
    return true;
}

static attempt_ending attempt_beside_others(const case_attempt *attempt, trial_result *result,
                                            char *message) {
    implementation *impl = attempt->impl;
    const int timeout_count = impl->timeout_count;
    trial_rules rules = attempt->rules;
    rules.max_workspace = attempt->shared_bytes;
    if (must_run_alone(attempt) || !build_and_try(attempt, rules, result, message))
        return ATTEMPT_PUT_OFF;
    if (result->is_stalled && attempt->chosen->sweep)
        judge_stall(impl, attempt->chosen, rules, result);
    /* A worker that does not open again may have lost its device to another. */
    if (result->outcome != VERDICT_TIMEOUT && !result->ran_out_of_memory &&
        impl->opening == VERDICT_PASS)
        return ATTEMPT_MADE;
    impl->timeout_count = timeout_count;
    impl->opening = VERDICT_PASS;
    return ATTEMPT_IN_DOUBT;
}

static attempt_ending attempt_alone(const case_attempt *attempt, trial_result *result,
                                    char *message) {
    implementation *impl = attempt->impl;
    const suite_case *chosen = attempt->chosen;
    case_history *history = attempt->history;
    if (chosen->sweep && is_too_slow(attempt)) {
        message_append(result->message,
                       "too slow: by its earlier calls, it might not finish within the timeout");
        return ATTEMPT_MADE;
    }
    const bool is_hollow = chosen->sweep && chosen->sweep->is_hollow;
    if (!is_hollow ||
        leaves_table_hollow(impl, attempt->suite, chosen, attempt->rules, history, result)) {
        if (!build_and_try(attempt, attempt->rules, result, message))
            return ATTEMPT_PUT_OFF;
        history->fills_tables |= is_hollow && uses_much_memory(attempt->suite, result);
    }
    if (chosen->sweep)
        forgive_limits(impl, chosen, attempt->rules, history, result);
    return ATTEMPT_MADE;
}

attempt_ending attempt_case(const case_attempt *attempt, trial_result *result, char *message) {
    const suite_case *chosen = attempt->chosen;
    if (chosen->entry ? !is_entry_worth_building(attempt->impl, chosen, result)
                      : chosen->sweep &&
                            !is_sweep_worth_building(attempt->impl, attempt->suite, chosen, result))
        return ATTEMPT_MADE;
    return (attempt->shared_bytes ? attempt_beside_others : attempt_alone)(attempt, result,
                                                                           message);
}

void history_note(case_history *history, const suite_case *chosen, const trial_result *result,
                  const suite_case *crowded) {
    if (result->outcome == VERDICT_PASS && result->has_valid_indices &&
        result->plan.step_count == 1 && !(chosen->sweep && chosen->sweep->is_hollow))
        pace_note(&history->speed, result->plan.steps, result->call_seconds, crowded);
}
