#include "conformance/checker.h"

#include "base/clock.h"
#include "base/progress.h"
#include "conformance/case_runner.h"
#include "core/plugin_file.h"

#include <malloc.h>

/* A plugin that did not open has had no chance to say what it claims. */
static const claim_list everything = {
    1, {{ALL_KERNELS, ALL_DTYPES, .reductions = ALL_REDUCTIONS, .empties = ALL_EMPTIES}}};

void check_core(const checker *run) {
    static const implementation_record core = {.name = "core", .device = "", .clock = "none"};
    const size_t first = run->results->count;
    for (size_t i = 0; i < run->suite->count && !check_has_stopped(run); i++)
        if (!run->suite->cases[i].reaches_kernel)
            record_core_case(run, &core, &run->suite->cases[i]);
    if (run->results->count > first)
        check_print_summary(stdout, run->results, &core, run->shows_coverage);
}

static bool takes_team(const implementation *impl, const thread_team *team) {
    const int32_t most = impl->facts.max_threads > 0 ? impl->facts.max_threads : INT32_MAX;
    return !impl->facts.has_own_memory && most > 1 && team->count <= most;
}

/* Each team gets workers of its own, since OpenMP reads its settings as a process starts. */
static bool check_on_teams(implementation_check *check, implementation *impl, char *message) {
    bool going = true;
    for (const thread_team *team = thread_teams; team->count && going; team++) {
        if (!takes_team(impl, team) || !implementation_takes_cases(impl) ||
            check_has_stopped(check->recorder.run))
            continue;
        worker_settings settings = *impl->settings;
        settings.thread_count = team->count;
        settings.thread_limit = team->limit;
        implementation other = *impl;
        other.settings = &settings;
        going = run_cases(check, &other, team, message);
        impl->timeout_count = other.timeout_count;
        impl->launch_count = other.launch_count;
        impl->operator_count = other.operator_count;
    }
    return going;
}

/* Right results from PyTorch's own operators say nothing of a kernel. */
static void fail_unless_simulated(const checker *run, const implementation *impl) {
    if (implementation_is_preloaded(impl) && impl->launch_count == 0 &&
        check_results_tally(run->results, impl->record, NULL).of[VERDICT_PASS] > 0)
        record_other_failure(run, impl, "(simulation)", VERDICT_FAIL,
                             "no kernel reached the simulator: the plugin ran on the CPU alone. "
                             "Launch a kernel of your own, or check it without --simulate");
}

/* The judge takes and frees megabytes for each call, and new pages cost more than judging does. */
static void keep_freed_memory(void) {
    enum { LONGEST_BLOCK = 32 << 20 };
    mallopt(M_MMAP_THRESHOLD, LONGEST_BLOCK);
    mallopt(M_TRIM_THRESHOLD, 2 * LONGEST_BLOCK);
}

bool check_implementation(const checker *run, implementation *impl, char *message) {
    keep_freed_memory();
    const claim_list claims = impl->opening == VERDICT_PASS ? impl->facts.claims : everything;
    implementation_check check = {{run, &claims}, {.claims = &claims}, .start = clock_seconds()};
    check.all_work = estimate_work(run->suite, NULL);
    for (const thread_team *team = thread_teams; team->count; team++)
        check.all_work += takes_team(impl, team) ? estimate_work(run->suite, team) : 0;

    /* A worker that was started for timing has threads that spin on the other jobs' cores. A
     * Python one's spin only for a moment, and it is slow to replace. */
    const worker_settings *given = impl->settings;
    worker_settings for_checking = *given;
    for_checking.purpose = FOR_CHECKING;
    if (given->purpose == FOR_TIMING && impl->facts.binds_openmp && !plugin_is_python(impl->path))
        implementation_stop(impl, (char[SEGSUM_MESSAGE_SIZE]){0});
    impl->settings = &for_checking;

    const bool going =
        run_cases(&check, impl, NULL, message) && check_on_teams(&check, impl, message);
    progress_clear();
    /* One that does not open has been said to be unavailable, or has failed for that. */
    if (going && impl->opening == VERDICT_PASS && !check_has_stopped(run)) {
        record_untried_claims(&check.recorder, impl);
        fail_unless_simulated(run, impl);
    }
    if (going)
        recorder_print_summary(&check.recorder, impl);
    impl->settings = given;
    recorder_free(&check.recorder);
    pace_free(&check.history.speed);
    return going;
}
