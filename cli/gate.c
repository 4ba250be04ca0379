#include "cli/gate_job.h"

#include "base/early_end.h"
#include "cli/outputs.h"
#include "reports/modelled_costs.h"

#include <math.h>
#include <string.h>

static const size_list default_sizes = {{4 << 10, 256 << 10, 16 << 20}, 3};
static const double default_margin = 5;
static const double least_budget = 300, budget_a_workload = 2; /* in seconds, without --budget */

static bool options_are_sound(const command_options *options, char *message) {
    if (!options->baseline || !options->candidate)
        return FAIL(message, "gate needs --baseline IMPL and --candidate IMPL");
    if (options->inconclusive && !inconclusive_is(options, "pass") &&
        !inconclusive_is(options, "fail"))
        return FAIL(message, "--inconclusive '%s': expected pass or fail", options->inconclusive);
    if (options->baseline_policy && !options->policy)
        return FAIL(message, "--baseline-policy needs --policy FILE");
    return outputs_are_sound(options, message);
}

static bool can_be_compared(const implementation *baseline, const implementation *candidate,
                            char *message) {
    if (baseline->opening != VERDICT_PASS)
        return FAIL(message, "the baseline does not open: %s", baseline->opening_message);
    if (candidate->opening != VERDICT_PASS)
        return true; /* and it will fail conformance */
    for (const implementation *side = baseline; side <= candidate; side++)
        if (reason_not_to_time(side))
            return FAIL(message, "%s: %s", side->argument, reason_not_to_time(side));
    if (!can_take_turns(candidate, message))
        return fail_in(message, "%s", candidate->argument);
    if (baseline->facts.clock != candidate->facts.clock)
        return FAIL(message, "a modelled time cannot be compared with a measured one");
    if (baseline->facts.clock == SEGSUM_CLOCK_MODELLED &&
        strcmp(baseline->facts.configuration, candidate->facts.configuration) != 0)
        return FAIL(message,
                    "times under two models cannot be compared:\nbaseline:  %s\ncandidate: %s",
                    baseline->facts.configuration, candidate->facts.configuration);
    return true;
}

/* On the whole built-in corpus, whichever workloads are selected. */
static bool check_candidate(gate_job *job, char *message) {
    session *current = &job->current;
    const case_selection everything = {.part = {1, 1},
                                       .max_bytes = current->context.machine.memory_bytes};
    job->suite.selection = &everything;
    const checker run = session_checker(current, &job->suite, &job->tests);
    bool checked = case_set_add(&job->corpus, current->corpus_folder, message) &&
                   suite_add_files(&job->suite, &job->corpus, message);
    session_add_sweeps(current, &job->suite);
    checked = checked && check_implementation(&run, &current->impls[CANDIDATE], message);
    job->suite.selection = NULL;
    return checked;
}

/* Chooses the workloads, and gives each a row. */
static bool open_rows(gate_job *job, char *message) {
    session *current = &job->current;
    const command_options *options = current->options;
    const size_list *sizes = options->sizes.count ? &options->sizes : &default_sizes;
    const workload_request wanted = {
        &current->files,     options->cases.count == 0,
        &current->selection, sizes->items,
        sizes->count,        .has_default_sizes = !options->sizes.count};
    const claim_list *const claims[SIDES] = {&current->impls[BASELINE].facts.claims,
                                             &current->impls[CANDIDATE].facts.claims};
    if (!gate_choose(&wanted, claims, &job->choice, message))
        return false;
    add_lost_claims(claims[BASELINE], claims[CANDIDATE],
                    options->filter.given ? &job->choice.possible.selected : NULL, options->dtypes,
                    &job->results);
    job->first_timed = job->results.count;
    for (size_t i = 0; i < job->choice.timed.count; i++)
        policy_allow(&current->policy, job->results.candidate->name,
                     gate_open_row(&job->results, job->choice.timed.items[i].record));
    return true;
}

static bool time_workloads(gate_job *job, gate_row *rows, bool is_first_look, char *message) {
    session *current = &job->current;
    const workload_list *timed = &job->choice.timed;
    const double budget = current->options->budget > 0
                              ? current->options->budget
                              : fmax(least_budget, budget_a_workload * (double)timed->count);
    const gate_settings settings = {current->impls,
                                    budget,
                                    current->selection.max_bytes,
                                    &job->results,
                                    current->options->keep_going,
                                    is_first_look};
    current->workers.purpose = FOR_TIMING;
    const bool is_sound = timed->count == 0 || gate_run(&settings, timed, rows, message);
    for (int side = 0; side < SIDES; side++)
        current->records[side].binding = implementation_binding(&current->impls[side]);
    current->workers.purpose = FOR_CHECKING;
    return is_sound;
}

/* A candidate that takes seconds for a call would take hours to check. So a few workloads are timed
 * first, and forgotten unless one of them ends the gate. */
static bool take_first_look(gate_job *job, char *message) {
    if (job->current.impls[CANDIDATE].facts.clock == SEGSUM_CLOCK_MODELLED)
        return true;
    gate_row *rows = job->results.rows + job->first_timed;
    gate_results glance = job->results;
    glance.rows = NULL;
    glance.count = 0;
    for (size_t i = 0; i < job->choice.timed.count; i++)
        gate_open_row(&glance, rows[i].workload)->margin = rows[i].margin;
    const bool is_sound = time_workloads(job, glance.rows, true, message);
    for (size_t i = 0; i < glance.count; i++)
        if (glance.rows[i].ended_the_gate) {
            glance.rows[i].allowance = rows[i].allowance;
            rows[i] = glance.rows[i];
            glance.rows[i] = (gate_row){0};
            job->stage = TIMING;
        }
    gate_results_free(&glance);
    job->current.impls[CANDIDATE].timeout_count = 0;
    return is_sound;
}

static bool compare(gate_job *job, char *message) {
    const command_options *options = job->current.options;
    job->stage = TIMING;
    job->current.policy.record.timed_every_workload =
        !options->filter.given && !options->dtypes && !options->sizes.count &&
        !options->cases.count && options->part.count <= 1;
    job->results.is_idle_shard = !job->choice.compares_here && job->choice.compares_elsewhere;
    if (!time_workloads(job, job->results.rows + job->first_timed, false, message))
        return false;
    add_untried_claims(&job->choice, job->first_timed, &job->results);
    return true;
}

static exit_status check_and_compare(gate_job *job, char *message) {
    session *current = &job->current;
    const command_options *options = current->options;
    const text_list sides = {(const char *[]){options->baseline, options->candidate}, SIDES};
    if (!session_start(current, sides, message) || !session_require_named(current, message) ||
        !can_be_compared(&current->impls[BASELINE], &current->impls[CANDIDATE], message))
        return STATUS_BAD_INPUT;
    job->results.baseline = &current->records[BASELINE];
    job->results.candidate = &current->records[CANDIDATE];
    if (current->impls[BASELINE].facts.clock == SEGSUM_CLOCK_MODELLED) {
        job->results.confidence = 1;
        /* A smaller change than the model gets wrong may not be there on a GPU. */
        const double error = stated_error(current->impls[BASELINE].facts.configuration, "pair");
        if (!options->margin.given && error <= MAX_MARGIN)
            job->results.margin = error;
    }
    if (current->impls[CANDIDATE].opening == VERDICT_PASS &&
        (!open_rows(job, message) || !take_first_look(job, message)))
        return STATUS_BAD_INPUT;
    if (job->stage == CHECKING &&
        (!check_candidate(job, message) || (!first_failure(&job->tests) && !compare(job, message))))
        return STATUS_BAD_INPUT;
    return gate_conclude(job, message);
}

static exit_status run_job(gate_job *job, char *message) {
    session *current = &job->current;
    const command_options *options = current->options;
    if (!options_are_sound(options, message) ||
        !policy_read(&current->policy, options->policy, message) ||
        !policy_read_baseline(&current->policy, options->baseline_policy, message) ||
        !session_read_cases(current, current->workload_folder, message))
        return STATUS_BAD_INPUT;

    const implementation_record unopened[] = {{options->baseline}, {options->candidate}};
    job->tests.context = &current->context;
    job->results = (gate_results){&current->context, &unopened[BASELINE], &unopened[CANDIDATE],
                                  options->margin.given ? options->margin.percent : default_margin,
                                  gate_confidence};
    rescue saving = {gate_save_finished, job};
    rescue_begin(&saving);
    defer_signals();
    const exit_status status = check_and_compare(job, message);
    rescue_end(&saving);
    return status;
}

exit_status command_gate(const command_options *options, char *message) {
    gate_job job = {0};
    workloads_spread_memory();
    session_open(&job.current, options, FOR_CHECKING);
    job.current.tracks_code = true;
    const exit_status status = run_job(&job, message);
    gate_results_free(&job.results);
    check_results_free(&job.tests);
    suite_free(&job.suite);
    case_set_free(&job.corpus);
    gate_choice_free(&job.choice);
    session_close(&job.current);
    return status;
}
