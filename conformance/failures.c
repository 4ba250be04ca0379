#include "conformance/failures.h"

#include "base/text.h"
#include "conformance/search/shrink.h"
#include "conformance/trial.h"

#include <ctype.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const double shrink_seconds = 5;

static bool is_in(const char *folder, const char *path) {
    return strncmp(path, folder, strlen(folder)) == 0 && path[strlen(folder)] == '/';
}

static char *exact_pattern(const char *name) {
    char *pattern = must(malloc(2 * strlen(name) + 3)), *end = stpcpy(pattern, "^");
    for (; *name; name++) {
        if (strchr("\\^$.[|()*+?{", *name))
            *end++ = '\\';
        *end++ = *name;
    }
    stpcpy(end, "$");
    return pattern;
}

/* OMP_NUM_THREADS is not among them, since --threads stands for it. */
static bool steers_threads(const char *setting, const worker_settings *worker) {
    static const char *const patterns[] = {"OMP_*", "GOMP_*", "KMP_*", "*_NUM_THREADS"};
    char *name = must(strndup(setting, strcspn(setting, "=")));
    bool steers = false;
    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        steers |= fnmatch(patterns[i], name, 0) == 0;
    steers &= strcmp(name, "OMP_NUM_THREADS") != 0 &&
              !(worker->thread_limit && strcmp(name, "OMP_THREAD_LIMIT") == 0);
    free(name);
    return steers;
}

static void write_thread_environment(FILE *stream, const worker_settings *worker) {
    bool has_any = worker->thread_limit;
    if (has_any)
        fprintf(stream, "env OMP_THREAD_LIMIT=%d", worker->thread_limit);
    for (char **setting = environ; *setting; setting++) {
        if (!steers_threads(*setting, worker))
            continue;
        fputs(has_any ? "" : "env", stream);
        write_shell_word(stream, *setting);
        has_any = true;
    }
    fputs(has_any ? " " : "", stream);
}

char *rerun_command(const rerun_settings *settings, const implementation *impl,
                    const case_suite *suite, const suite_case *failed) {
    /* With --threads there are no teams, so a team's case is rerun under its sweep's name. */
    char *pattern = exact_pattern(
        failed->team ? sweep_name(failed->sweep, failed->reduction, NULL).text : failed->name);
    growing_text command;
    FILE *stream = text_begin(&command);
    write_thread_environment(stream, impl->settings);
    fputs(settings->command, stream);
    /* Another machine would give an OpenMP plugin another number. */
    if (settings->threads_are_chosen || failed->team ||
        (*impl->facts.openmp_runtime && impl->facts.max_threads != 1))
        fprintf(stream, " --threads %d", impl->settings->thread_count);
    fputs(" --impl", stream);
    write_shell_word(stream, impl->argument);
    if (failed->sweep) {
        fputs(failed->sweep->is_large ? " --large" : "", stream);
    } else if (!failed->entry) {
        fprintf(stream, " --random %" PRId64 " --seed %" PRIu64, failed->random_index + 1,
                suite->seed);
    } else if (is_in(settings->large_folder, failed->entry->path)) {
        fputs(" --large", stream);
    } else if (!is_in(settings->corpus_folder, failed->entry->path)) {
        fputs(" --cases", stream);
        write_shell_word(stream, failed->entry->path);
    }
    fputs(" --filter", stream);
    write_shell_word(stream, pattern);
    fprintf(stream, " --dtype %s", segsum_dtype_name(failed->dtype));
    free(pattern);
    return text_end(&command);
}

typedef struct {
    implementation *impl;
    trial_rules rules;
    verdict outcome;
    char message[SEGSUM_MESSAGE_SIZE]; /* of the last candidate that failed */
} shrinking_failure;

static bool still_fails(void *context, const sum_problem *candidate) {
    shrinking_failure *failure = context;
    trial_result result = {VERDICT_SKIP};
    sum_problem copy;
    problem_copy(&copy, candidate);
    trial_run(failure->impl, &copy, failure->rules, &result);
    const bool fails = result.outcome == failure->outcome;
    if (fails)
        memcpy(failure->message, result.message, sizeof result.message);
    problem_free(&copy);
    return fails;
}

/* A file name. Where it cannot spell the case's name, a hash keeps different names apart. */
static char *file_stem(const char *name) {
    enum { MAX_LENGTH = 120 };
    char *stem = must(strndup(name, MAX_LENGTH));
    for (char *at = stem; *at; at++)
        if (*at == '/')
            *at = '+';
        else if (!isalnum((unsigned char)*at) && *at != '-' && (*at != '.' || at == stem))
            *at = '_';
    if (strlen(name) <= MAX_LENGTH && !strchr(stem, '_') && !strchr(name, '+'))
        return stem;
    uint32_t hash = 2166136261U; /* FNV-1a */
    for (; *name; name++)
        hash = (hash ^ (unsigned char)*name) * 16777619U;
    char *hashed = format_text("%s_%08" PRIx32, stem, hash);
    free(stem);
    return hashed;
}

void save_failure(const char *folder, implementation *impl, const case_suite *suite,
                  suite_case *failed, trial_rules rules, const check_row *row, char *outcome) {
    sum_problem problem;
    if (!suite_build(suite, failed, &problem, outcome)) {
        fail_in(outcome, "not saved");
        return;
    }
    shrinking_failure failure = {impl, rules, row->status};
    const int timeout_count = impl->timeout_count;
    failure.rules = trial_keep_failing_pattern(impl, &problem, rules);
    if (row->status != VERDICT_TIMEOUT) /* each attempt would take the whole timeout */
        shrink(&problem, still_fails, &failure, shrink_seconds);
    impl->timeout_count = timeout_count;

    char *spelled =
        format_text("%s.%s.%s", impl->name, failed->name, segsum_dtype_name(failed->dtype));
    char *name = printable_copy(spelled), *stem = file_stem(spelled);
    char *path = format_text("%s/%s.json", folder, stem);
    char *note = printable_copy(*failure.message ? failure.message : row->message);
    const int64_t count = tensor_count(&problem.inputs[INPUT_VALUES].view);
    if (case_save(path, name, note, &problem, outcome))
        snprintf(outcome, MESSAGE_SIZE, "saved with %" PRId64 " value%s as %s%s%.*s", count,
                 count == 1 ? "" : "s", path, *failure.message ? ", where: " : "",
                 (int)strcspn(failure.message, "\n"), failure.message);
    else
        fail_in(outcome, "not saved");
    free(note);
    free(path);
    free(stem);
    free(name);
    free(spelled);
    problem_free(&problem);
}
