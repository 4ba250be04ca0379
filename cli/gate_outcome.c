#include "cli/gate_job.h"

#include "base/list.h"
#include "base/text.h"
#include "cli/outputs.h"

#include <math.h>

static void record_nonconformance(gate_job *job, const check_row *first) {
    const tally counts = check_results_tally(&job->tests, NULL, NULL);
    gate_add_error(
        &job->results, "conformance", "",
        format_text("the candidate fails %zu of %zu cases, and was not timed. First, %s: %s",
                    counts.failed, counts.total, first->case_name, first->message));
}

/* A workload that the candidate is known to get wrong is skipped. Slowness is no such failure. */
static void excuse_known_errors(gate_job *job) {
    session *current = &job->current;
    for (size_t i = 0; i < job->results.count; i++) {
        gate_row *row = &job->results.rows[i];
        if (row->decision.verdict == GATE_SKIPPED || row->is_inexcusable)
            continue;
        char message[SEGSUM_MESSAGE_SIZE];
        snprintf(message, sizeof message, "%s", row->message ? row->message : "");
        if (!policy_excuse(&current->policy, job->results.candidate->name, row->workload.name,
                           row->workload.dtype,
                           row->decision.verdict == GATE_ERROR ? VERDICT_FAIL : VERDICT_PASS,
                           message))
            continue;
        char *excuse = must(strdup(message));
        free(row->message);
        row->message = excuse;
        row->decision.verdict = GATE_SKIPPED;
    }
}

/* What was timed would not be what was checked. */
static void refuse_replaced_code(gate_job *job) {
    const loaded_code *code = job->current.code;
    const int side = code[CANDIDATE].replaced ? CANDIDATE : BASELINE;
    if (code[side].replaced)
        gate_add_error(&job->results, "code", "",
                       format_text("%s, which the %s loads, was replaced on disk during the gate",
                                   code[side].replaced,
                                   side == CANDIDATE ? "candidate" : "baseline"));
}

/* A gate that could not have failed must not look like one that passed. */
static bool had_enough_pairs(const gate_job *job, char *message) {
    const gate_results *results = &job->results;
    size_t starved_count = 0, judged_count = 0;
    for (const gate_row *row = results->rows; row < results->rows + results->count; row++) {
        starved_count += row->decision.verdict == GATE_INCONCLUSIVE &&
                         !isfinite(row->decision.high) && !has_lost_baseline(row);
        judged_count += row->decision.verdict != GATE_SKIPPED;
    }
    if (gate_results_verdict(results) == GATE_INCONCLUSIVE && starved_count > 0 &&
        (starved_count == judged_count || inconclusive_is(job->current.options, "pass")))
        return FAIL(message,
                    "--budget is too short: %zu of %zu workloads got too few pairs ever to fail",
                    starved_count, judged_count);
    return true;
}

static bool any_lost_baseline(const gate_results *results) {
    for (size_t i = 0; i < results->count; i++)
        if (has_lost_baseline(&results->rows[i]))
            return true;
    return false;
}

static void drop_rows_not_waited_for(gate_job *job) {
    gate_row last = {0};
    for (size_t i = 0; i < job->results.count; i++)
        last = job->results.rows[i].ended_the_gate ? job->results.rows[i] : last;
    const size_t dropped_count = last.ended_the_gate ? gate_drop_undecided(&job->results) : 0;
    if (dropped_count > 0)
        context_warn(&job->current.context,
                     "%s is %s the gate stopped there, and left %zu workloads undecided%s",
                     last.workload.name, last.is_glaring ? "so slow that" : "a regression, so",
                     dropped_count, last.is_glaring ? "" : "; --keep-going decides them all");
}

/* Adds what the stage that has just ended, or been cut short, says of the candidate. */
static void settle_results(gate_job *job) {
    const check_row *failure = first_failure(&job->tests);
    const bool was_timing = job->stage == TIMING;
    if (job->stage == REPORTING)
        return;
    job->stage = REPORTING;
    if (was_timing) {
        excuse_known_errors(job);
        refuse_replaced_code(job);
        drop_rows_not_waited_for(job);
    } else {
        gate_results_free(&job->results);
        if (failure)
            record_nonconformance(job, failure);
    }
    char ignored[MESSAGE_SIZE];
    const bool is_let_through =
        inconclusive_is(job->current.options, "pass") && had_enough_pairs(job, ignored);
    gate_add_tests(&job->results, is_let_through ? VERDICT_SKIP : VERDICT_FAIL, &job->tests);
}

static bool write_results(const gate_job *job) {
    const command_options *options = job->current.options;
    const bool has_json = output_write(options->json, gate_write_json, &job->results);
    return output_write(options->junit, check_write_junit, &job->tests) && has_json;
}

void gate_save_finished(void *work, const char *reason) {
    gate_job *job = work;
    session_mark_incomplete(&job->current, reason);
    settle_results(job);
    write_results(job);
    if (job->results.count > 0)
        gate_print_table(stdout, &job->results);
    else
        check_print_incomplete(stdout, &job->tests);
}

exit_status gate_conclude(gate_job *job, char *message) {
    const command_options *options = job->current.options;
    settle_results(job);
    policy_print(stdout, &job->current.policy.record);
    putchar('\n');
    gate_print_table(stdout, &job->results);
    const loaded_code *code = job->current.code;
    if (*code[CANDIDATE].hash && strcmp(code[BASELINE].hash, code[CANDIDATE].hash) == 0)
        printf("note: both sides loaded the same code (hash %s)\n", code[CANDIDATE].hash);
    *message = '\0';
    const gate_verdict found = gate_results_verdict(&job->results);
    if (found == GATE_SKIPPED)
        return BAD_INPUT(message,
                         "nothing was compared: the two sides run none of the same workloads");
    if (!write_results(job) ||
        !output_write(options->shared_code, loaded_code_write_shared, code) ||
        !had_enough_pairs(job, message))
        return STATUS_BAD_INPUT;
    if (found == GATE_INCONCLUSIVE && !inconclusive_is(options, "fail"))
        return inconclusive_is(options, "pass") && !any_lost_baseline(&job->results)
                   ? STATUS_PASSED
                   : STATUS_INCONCLUSIVE;
    return found == GATE_PASS ? STATUS_PASSED : STATUS_FAILED;
}
