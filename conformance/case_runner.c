#include "conformance/case_runner.h"

#include "base/clock.h"
#include "base/progress.h"
#include "base/text.h"
#include "conformance/job_limits.h"
#include "conformance/jobs.h"

#include <string.h>

/* A case, from when a job takes it until it is recorded. */
typedef struct {
    bool is_chosen, has_result;
    chosen_case chosen;
    case_standing standing;
    trial_result result;
    double seconds;
} pending_case;

typedef struct {
    implementation impl;
    loaded_code code;
    verdict closing;
    char closing_message[SEGSUM_MESSAGE_SIZE];
} other_job;

typedef struct {
    implementation_check *check;
    const checker *run;
    implementation *impl; /* the first job's */
    other_job *others;    /* by their numbers */
    job_limits limits;
    const suite_case **cases;
    pending_case *pending;
    size_t pending_count;
    char *message;
    bool has_unbuilt_case;
} case_run;

/* In bytes. A tiny case's many calls take as long as a quarter of a megabyte does. */
static double work_of(const suite_case *own) {
    const int32_t repeat_count = own->sweep ? own->sweep->rules.repeat_count : 0;
    return (double)suite_case_bytes(own) * (1 + repeat_count / 4.0) + (256 << 10);
}

double estimate_work(const case_suite *suite, const thread_team *team) {
    double work = 0;
    for (const suite_case *own = suite->cases; own < suite->cases + suite->count; own++)
        work += own->reaches_kernel && own->team == team ? work_of(own) : 0;
    return work;
}

static bool begin_job(void *work, int job) {
    return implementation_start(&((case_run *)work)->others[job].impl) == VERDICT_PASS;
}

static void close_worker(implementation *impl, verdict *closing, char *report) {
    *closing = implementation_stop(impl, report);
    if (*closing != VERDICT_PASS)
        implementation_append_printed(impl, report);
}

static void end_job(void *work, int job) {
    other_job *own = &((case_run *)work)->others[job];
    close_worker(&own->impl, &own->closing, own->closing_message);
    shared_tensor_forget_spares();
}

/* Returns whether the case is to get a result. */
static bool choose(const case_run *all, size_t item, pending_case *own) {
    if (!own->is_chosen)
        own->standing = choose_case(all->check->recorder.claims, all->run->suite, all->cases[item],
                                    &own->chosen);
    own->is_chosen = true;
    return own->standing == CASE_NAMED || own->chosen.tried.is_users_own;
}

/* `shared_bytes` is as in an attempt. */
static attempt_ending attempt(const case_run *all, implementation *impl, pending_case *own,
                              size_t shared_bytes, char *message) {
    const double start = clock_seconds();
    const case_attempt wanted = {
        impl,
        all->run->suite,
        &own->chosen.tried,
        rules_for(all->run->suite, &own->chosen.tried, all->run->repeat_count),
        &all->check->history,
        shared_bytes,
        all->run->shows_coverage};
    const attempt_ending ending = attempt_case(&wanted, &own->result, message);
    own->seconds = clock_seconds() - start;
    return ending;
}

static finishing_terms prepare_case(void *work, int job, size_t item) {
    const case_run *all = work;
    implementation *impl = job > 0 ? &all->others[job].impl : all->impl;
    pending_case *own = &all->pending[item % all->pending_count];
    finishing_terms terms = OTHERS_GO_ON;
    if (!choose(all, item, own)) {
        /* There is nothing to run. */
    } else if (!implementation_takes_cases(impl) ||
               suite_case_bytes(&own->chosen.tried) > all->limits.bytes_beside_workers) {
        terms = OTHERS_END;
    } else {
        const attempt_ending ending =
            attempt(all, impl, own, all->limits.bytes_beside_cases, (char[MESSAGE_SIZE]){0});
        own->has_result = ending == ATTEMPT_MADE;
        const bool is_to_be_shrunk =
            all->run->failure_folder && verdict_is_failure(own->result.outcome);
        terms = ending == ATTEMPT_IN_DOUBT            ? OTHERS_END
                : !own->has_result || is_to_be_shrunk ? OTHERS_WAIT
                                                      : OTHERS_GO_ON;
    }
    forget_built_problem(&own->chosen);
    return terms;
}

/* For an implementation that takes no more cases. A failure to open is charged to one of them. */
static verdict explain_no_attempt(const implementation *impl, const suite_case *tried,
                                  size_t failure_count, char *report) {
    if (impl->opening == VERDICT_PASS) {
        snprintf(report, SEGSUM_MESSAGE_SIZE, "given up after %d timeouts", MAX_TIMEOUTS);
        return VERDICT_SKIP;
    }
    snprintf(report, SEGSUM_MESSAGE_SIZE, "%s", impl->opening_message);
    if (impl->opening == VERDICT_SKIP || failure_count > 0) {
        if (tried->team)
            fail_in(report, "it does not open on %d thread%s", tried->team->count,
                    tried->team->count == 1 ? "" : "s");
        else
            fail_in(report, "unavailable");
        return VERDICT_SKIP;
    }
    implementation_append_printed(impl, report);
    return impl->opening;
}

static void settle_case(case_run *all, size_t item, pending_case *own) {
    case_recorder *recorder = &all->check->recorder;
    suite_case *tried = &own->chosen.tried;
    if (!implementation_takes_cases(all->impl)) {
        own->result = (trial_result){0};
        own->result.outcome =
            explain_no_attempt(all->impl, tried, recorder->failure_count, own->result.message);
    } else if (!own->has_result) {
        all->has_unbuilt_case = attempt(all, all->impl, own, 0, all->message) != ATTEMPT_MADE;
    }
    if (all->has_unbuilt_case)
        return;
    history_note(&all->check->history, tried, &own->result,
                 own->has_result ? all->cases[item] : NULL);
    record_case(recorder, all->impl, tried, own->standing, &own->result, own->seconds);
}

static bool finish_case(void *work, size_t item) {
    case_run *all = work;
    implementation_check *check = all->check;
    pending_case *own = &all->pending[item % all->pending_count];
    if (item % 16 == 0 || suite_case_bytes(all->cases[item]) > 1 << 20)
        progress_show(all->impl->name, check->done_work / check->all_work,
                      clock_seconds() - check->start);
    check->done_work += work_of(all->cases[item]);
    if (choose(all, item, own))
        settle_case(all, item, own);
    else
        check->recorder.unnamed_count += own->standing == CASE_UNNAMED;
    forget_built_problem(&own->chosen);
    own->is_chosen = own->has_result = false;
    own->seconds = 0;
    return !all->has_unbuilt_case && !check_has_stopped(all->run);
}

/* What the other jobs' workers did counts as the implementation's. However many of them fail to
 * close, that is one failure. */
static void close_workers(case_run *all, const thread_team *team) {
    verdict closing;
    char report[SEGSUM_MESSAGE_SIZE];
    close_worker(all->impl, &closing, report);
    for (other_job *other = all->others + 1; other < all->others + all->limits.count; other++) {
        implementation_absorb(all->impl, &other->impl);
        loaded_code_free(&other->code);
        if (closing == VERDICT_PASS && other->closing != VERDICT_PASS) {
            closing = other->closing;
            memcpy(report, other->closing_message, sizeof report);
        }
    }
    if (closing == VERDICT_PASS)
        return;
    char *name = format_text("(closing%s%s)", team ? " " : "", team ? team->name : "");
    record_other_failure(all->run, all->impl, name, closing, report);
    free(name);
}

/* A team's worker is not started for nothing. */
static bool has_case_to_run(const case_run *all, size_t count) {
    bool has_one = false;
    for (size_t item = 0; item < count && !has_one; item++) {
        pending_case looked_at = {0};
        has_one = choose(all, item, &looked_at);
        forget_built_problem(&looked_at.chosen);
    }
    return has_one;
}

bool run_cases(implementation_check *check, implementation *impl, const thread_team *team,
               char *message) {
    const checker *run = check->recorder.run;
    case_run all = {check, run, impl, .limits = {1}, .message = message};
    job_list list = {0, 1, 0, &all, begin_job, end_job, prepare_case, finish_case};
    double bytes = 0;
    for (const suite_case *own = run->suite->cases; own < run->suite->cases + run->suite->count;
         own++)
        if (own->reaches_kernel && own->team == team) {
            LIST_APPEND(all.cases, list.item_count) = own;
            bytes += (double)suite_case_bytes(own);
        }
    if (implementation_takes_cases(impl) && has_case_to_run(&all, list.item_count) &&
        implementation_start(impl) == VERDICT_PASS)
        all.limits = limit_jobs(impl, run->job_count, run->max_bytes, list.item_count, bytes);
    list.job_count = all.limits.count;
    /* So a check is never kept waiting for a worker for longer than it has run. */
    list.start_delay = impl->opening_seconds;

    all.pending_count = list.job_count > 1 ? MOST_ITEMS_AHEAD : 1;
    all.pending = must(calloc(all.pending_count, sizeof *all.pending));
    all.others = must(calloc((size_t)list.job_count, sizeof *all.others));
    for (other_job *other = all.others + 1; other < all.others + list.job_count; other++)
        other->impl = implementation_twin(impl, &other->code);
    jobs_run(&list);
    close_workers(&all, team);
    free(all.others);
    free(all.pending);
    free(all.cases);
    return !all.has_unbuilt_case;
}
