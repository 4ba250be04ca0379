#include "conformance/recorder.h"

#include "base/progress.h"
#include "base/text.h"
#include "conformance/attempt.h"
#include "core/names.h"

#include <inttypes.h>
#include <string.h>

/* One mistake fails hundreds of cases; the first few say all that there is to say. */
enum { DETAILED_FAILURES = 10 };

static check_row *add_row(check_results *results, const implementation_record *impl,
                          const suite_case *tried, verdict status, const char *message) {
    const check_row row = {
        .impl = impl,
        .case_name = must(strdup(tried->name)),
        .dtype = tried->dtype ? segsum_dtype_name(tried->dtype) : "",
        .tags = tried->tags,
        .size = tried->size,
        .status = status,
        .message = must(strdup(message)),
    };
    return check_results_add(results, row);
}

/* The reason, if the policy knows of this failure; the result is then a skip. */
static const char *apply_policy(const checker *run, const implementation_record *impl,
                                const suite_case *tried, trial_result *result) {
    const char *known =
        policy_excuse(run->policy, impl->name, tried->name, segsum_dtype_name(tried->dtype),
                      result->outcome, result->message);
    if (known)
        result->outcome = VERDICT_SKIP;
    return known;
}

/* Whether --strict has made a failure of it. */
static bool apply_strict(const checker *run, bool is_left_out, trial_result *result) {
    if (!run->strict || result->outcome != VERDICT_SKIP)
        return false;
    result->outcome = VERDICT_FAIL;
    fail_in(result->message, "%s under --strict", is_left_out ? "left out" : "skipped");
    return true;
}

static void show_failure(const checker *run, check_row *row) {
    progress_clear();
    check_print_failure(stdout, row);
    fflush(stdout);
    row->is_shown = true;
    run->results->is_cut_short |= run->fails_fast;
}

void record_core_case(const checker *run, const implementation_record *core,
                      const suite_case *vetted) {
    trial_result result = {vetted->core_verdict};
    message_append(result.message, "%s", vetted->core_message ? vetted->core_message : "");
    apply_strict(run, false, &result);
    const char *known = apply_policy(run, core, vetted, &result);
    check_row *row = add_row(run->results, core, vetted, result.outcome, result.message);
    row->known_reason = known;
    if (verdict_is_failure(row->status))
        show_failure(run, row);
}

static void note_progress(case_recorder *recorder, const suite_case *tried,
                          const trial_result *result) {
    claim_progress *own =
        &recorder
             ->progress[flavour_place(tried->kernel, (flavour){tried->reduction, tried->dtype})];
    own->is_selected |= suite_answers_for(recorder->run->suite, tried, result->is_unclaimed);
    own->was_tried |= result->outcome != VERDICT_SKIP;
    if (!own->was_tried && !own->obstacle)
        own->obstacle = format_text("%s: %s", tried->name, result->message);
}

/* The row is in the results and on the console first, so that nothing here can lose it. */
static void save_row(const checker *run, implementation *impl, suite_case *tried, check_row *row) {
    const trial_rules rules = rules_for(run->suite, tried, run->repeat_count);
    char note[MESSAGE_SIZE];
    save_failure(run->failure_folder, impl, run->suite, tried, rules, row, note);
    char *first_message = row->message;
    row->message = format_text("%s\n%s", first_message, note);
    free(first_message);
    check_print_detail(stdout, note);
}

void record_case(case_recorder *recorder, implementation *impl, suite_case *tried,
                 case_standing standing, trial_result *result, double seconds) {
    const checker *run = recorder->run;
    if (standing == CASE_NAMED)
        note_progress(recorder, tried, result);
    if (run->shows_coverage && result->plan.step_count > 0 && result->outcome != VERDICT_SKIP)
        coverage_note(&recorder->tried, result,
                      impl->facts.has_own_memory ? 0 : impl->facts.thread_count);
    const bool is_left_out = result->is_unclaimed && !tried->is_users_own;
    /* A plugin that will not open has not failed any one case, so no entry can name that. It may
     * refuse a number of threads, though. */
    const bool is_of_the_case =
        impl->opening == VERDICT_PASS || (tried->team && impl->opening == VERDICT_SKIP);
    const bool is_strict_failure = apply_strict(run, is_left_out, result);
    const bool timed_out = result->outcome == VERDICT_TIMEOUT;
    const char *known = is_of_the_case ? apply_policy(run, impl->record, tried, result) : NULL;
    /* Or known hangs would have the plugin given up, and the run pass with the rest untried. */
    if (known && timed_out)
        impl->timeout_count--;

    check_row *row = add_row(is_left_out && !run->strict ? &recorder->left_out : run->results,
                             impl->record, tried, result->outcome, result->message);
    row->known_reason = known;
    row->seconds = seconds;
    row->judged = result->judged;
    row->was_sent_int32_indices = result->index_dtypes & SEGSUM_INT32;
    if (!verdict_is_failure(row->status))
        return;
    row->rerun = rerun_command(&run->rerun, impl, run->suite, tried);
    size_t *count = is_strict_failure ? &recorder->strict_failure_count : &recorder->failure_count;
    if ((*count)++ >= DETAILED_FAILURES)
        return;
    show_failure(run, row);
    if (run->failure_folder && is_of_the_case && !is_strict_failure)
        save_row(run, impl, tried, row);
}

void record_other_failure(const checker *run, const implementation *impl, const char *name,
                          verdict outcome, const char *message) {
    show_failure(
        run, add_row(run->results, impl->record, &(suite_case){.name = name}, outcome, message));
}

void record_untried_claims(case_recorder *recorder, const implementation *impl) {
    static const char *const tags[] = {"untried", NULL};
    const checker *run = recorder->run;
    size_t count = 0;
    for (size_t place = 0; place < FLAVOUR_PLACE_COUNT; place++) {
        const claim_progress *own = &recorder->progress[place];
        if (!own->is_selected || own->was_tried)
            continue;
        const flavour claimed = flavour_at(place);
        const bool is_sum = claimed.reduction == SEGSUM_SUM;
        char *name = format_text("untried/%s%s%s", kernel_name(kernel_at(place)), is_sum ? "" : "-",
                                 is_sum ? "" : segsum_reduction_name(claimed.reduction));
        const suite_case untried = {.name = name, .tags = tags, .dtype = claimed.dtype};
        trial_result result = {VERDICT_FAIL};
        message_append(result.message, "claimed, but none of its selected cases ran. First, %s",
                       own->obstacle);
        const char *known = apply_policy(run, impl->record, &untried, &result);
        check_row *row =
            add_row(run->results, impl->record, &untried, result.outcome, result.message);
        row->known_reason = known;
        if (!known && count++ < DETAILED_FAILURES)
            show_failure(run, row);
        free(name);
    }
}

static void append_names(char *line, uint32_t some, uint32_t all, const char *noun,
                         const char *(*name_of)(uint32_t)) {
    if (some == all)
        message_append(line, " every %s", noun);
    for (uint32_t left = some; left && some != all; left &= left - 1)
        message_append(line, "%s %s", left == some ? "" : ",", name_of(left & -left));
}

/* Such as "claimed: sum, max; ragged; every dtype; all 12 combinations tried". */
static void print_claims(const case_recorder *recorder) {
    segsum_kernel kernels = 0;
    flavour all = {0};
    size_t claimed_count = 0, tried_count = 0;
    for (size_t place = 0; place < FLAVOUR_PLACE_COUNT; place++) {
        const segsum_kernel kernel = kernel_at(place);
        const flavour own = flavour_at(place);
        if (!flavour_is_claimed(recorder->claims, kernel, own))
            continue;
        kernels |= kernel;
        all = (flavour){all.reduction | own.reduction, all.dtype | own.dtype};
        claimed_count++;
        tried_count += recorder->progress[place].was_tried;
    }
    char line[MESSAGE_SIZE] = "claimed:";
    append_names(line, all.reduction, ALL_REDUCTIONS, "reduction", segsum_reduction_name);
    message_append(line, ";");
    append_names(line, kernels, ALL_KERNELS, "kernel", kernel_name);
    message_append(line, ";");
    append_names(line, all.dtype, ALL_DTYPES, "dtype", segsum_dtype_name);
    if (tried_count < claimed_count)
        message_append(line, "; %zu of its %zu combinations not tried", claimed_count - tried_count,
                       claimed_count);
    else if (claimed_count > 1)
        message_append(line, "; all %zu combinations tried", claimed_count);
    check_print_detail(stdout, line);
}

void recorder_print_summary(const case_recorder *recorder, const implementation *impl) {
    const checker *run = recorder->run;
    const tally counts = check_results_tally(run->results, impl->record, NULL);
    if (counts.failed > counts.shown)
        printf("      and %zu more failures, which --json and --junit record\n",
               counts.failed - counts.shown);
    if (counts.total + recorder->left_out.count + recorder->unnamed_count > 0) {
        check_print_summary(stdout, run->results, impl->record, run->shows_coverage);
        check_print_left_out(stdout, &recorder->left_out, impl->record, recorder->unnamed_count,
                             run->shows_coverage);
        if (impl->opening == VERDICT_PASS && counts.failed == 0)
            print_claims(recorder);
    }
    if (implementation_is_preloaded(impl) && impl->opening == VERDICT_PASS)
        printf("      %" PRIu64 " launches were simulated, and %" PRIu64
               " of PyTorch's own operators ran on the CPU, unchecked\n",
               impl->launch_count, impl->operator_count);
    if (run->shows_coverage && impl->opening == VERDICT_PASS)
        coverage_print(stdout, &recorder->tried, recorder->claims);
}

void recorder_free(case_recorder *recorder) {
    for (size_t place = 0; place < FLAVOUR_PLACE_COUNT; place++)
        free(recorder->progress[place].obstacle);
    check_results_free(&recorder->left_out);
    coverage_free(&recorder->tried);
}
