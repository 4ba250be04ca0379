#include "cli/commands.h"

#include "base/early_end.h"
#include "cli/outputs.h"
#include "cli/session.h"
#include "conformance/checker.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

static bool make_failure_folder(const char *folder, char *message) {
    struct stat existing;
    if (folder && mkdir(folder, 0777) != 0 && errno != EEXIST)
        return FAIL(message, "%s: %s", folder, strerror(errno));
    if (folder &&
        (stat(folder, &existing) != 0 || !S_ISDIR(existing.st_mode) || access(folder, W_OK) != 0))
        return FAIL(message, "%s is not a folder that can be written to", folder);
    return true;
}

static bool picks_cases(const command_options *options) {
    return options->filter.given || options->dtypes || options->part.count > 1 ||
           options->cases.count > 0;
}

static bool gather_cases(session *current, case_suite *suite, char *message) {
    const command_options *options = current->options;
    if (options->seed.given && !options->random)
        return FAIL(message, "--seed needs --random N");
    if (!session_read_cases(current, current->corpus_folder, message))
        return false;
    suite->own_entry_count = options->cases.count > 0 ? current->files.count : 0;
    if ((options->large && !case_set_add(&current->files, current->large_folder, message)) ||
        !suite_add_files(suite, &current->files, message))
        return false;

    if (options->cases.count == 0)
        session_add_sweeps(current, suite);
    current->policy.record.ran_every_case = suite->sweeps && !picks_cases(options);

    uint32_t fresh = 0;
    getentropy(&fresh, sizeof fresh);
    suite->seed = options->seed.given ? options->seed.value : fresh;
    suite_add_random(suite, options->random);
    if (suite->count == 0)
        return FAIL(message, "nothing ran: %s",
                    suite->match_count ? "the shard is empty" : "no case is selected");
    if (options->random)
        printf("random cases: --random %d --seed %" PRIu64 "\n", options->random, suite->seed);
    return true;
}

static bool reaches_kernel(const case_suite *suite) {
    for (size_t i = 0; i < suite->count; i++)
        if (suite->cases[i].reaches_kernel)
            return true;
    return false;
}

/* Cases that reach no kernel pass without any plugin, so they cannot vouch for the run. */
static exit_status conclude(const session *current, const case_suite *suite,
                            const check_results *results, char *message) {
    const tally all = check_results_tally(results, NULL, NULL);
    if (all.failed)
        return STATUS_FAILED;
    /* A few cases may all be known failures. A plugin that passes none of them all is no pass. */
    const bool is_partial = picks_cases(current->options);
    size_t run_count = 0;
    for (size_t i = 0; i < current->impl_count; i++) {
        const implementation *impl = &current->impls[i];
        const tally own = check_results_tally(results, impl->record, NULL);
        if (own.known > 0 && own.of[VERDICT_PASS] == 0 && !is_partial)
            return BAD_INPUT(message, "%s passed no case: all that ran are known failures",
                             impl->argument);
        if (impl->named && own.of[VERDICT_PASS] + own.known == 0)
            return BAD_INPUT(message, "%s ran no case: %s", impl->argument,
                             reaches_kernel(suite) ? "it claims none of those selected"
                                                   : "none of those selected reaches a kernel");
        run_count += own.of[VERDICT_PASS] + own.known;
    }
    if (reaches_kernel(suite) && run_count == 0)
        return BAD_INPUT(message, "nothing ran: every implementation was skipped");
    return all.of[VERDICT_PASS] + all.known ? STATUS_PASSED : BAD_INPUT(message, "nothing ran");
}

typedef struct {
    session *current;
    const check_results *results;
} check_job;

static bool write_results(const check_job *job) {
    const command_options *options = job->current->options;
    const bool has_json = output_write(options->json, check_write_json, job->results);
    const bool are_written =
        output_write(options->junit, check_write_junit, job->results) && has_json;
    if (!are_written)
        check_print_other_failures(stdout, job->results);
    return are_written;
}

static void save_finished(void *work, const char *reason) {
    const check_job *job = work;
    session_mark_incomplete(job->current, reason);
    write_results(job);
    check_print_incomplete(stdout, job->results);
}

static exit_status check_all(const check_job *job, const checker *run, char *message) {
    session *current = job->current;
    check_core(run);
    for (size_t i = 0; i < current->impl_count && !check_has_stopped(run); i++)
        if (!check_implementation(run, &current->impls[i], message))
            end_early("%s", message);
    if (check_has_stopped(run)) {
        session_mark_incomplete(current, "--fail-fast stopped it at the first failure");
        check_print_detail(stdout, "--fail-fast stopped the check here");
    }
    policy_print(stdout, &current->policy.record);
    if (run->shows_coverage)
        check_print_matrix(stdout, run->results);
    *message = '\0';
    const bool are_written = write_results(job);
    const exit_status status = conclude(current, run->suite, run->results, message);
    return status == STATUS_PASSED && !are_written ? STATUS_BAD_INPUT : status;
}

exit_status command_check(const command_options *options, char *message) {
    session current;
    session_open(&current, options, FOR_CHECKING);
    current.tracks_code = options->json != NULL;
    case_suite suite = {&current.selection};
    check_results results = {&current.context};
    check_job job = {&current, &results};
    rescue saving = {save_finished, &job};

    exit_status status = STATUS_BAD_INPUT;
    if (make_failure_folder(options->save_failures, message) &&
        outputs_are_sound(options, message) &&
        policy_read(&current.policy, options->policy, message)) {
        const checker run = session_checker(&current, &suite, &results);
        rescue_begin(&saving);
        defer_signals();
        if (session_start(&current, options->impls, message) &&
            session_require_named(&current, message) && gather_cases(&current, &suite, message))
            status = check_all(&job, &run, message);
        rescue_end(&saving);
    }

    check_results_free(&results);
    suite_free(&suite);
    session_close(&current);
    return status;
}
