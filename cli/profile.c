#include "cli/commands.h"

#include "base/list.h"
#include "base/text.h"
#include "bench/catalogue.h"
#include "bench/profile/profile.h"
#include "cli/outputs.h"
#include "cli/session.h"
#include "core/plugin_file.h"

#include <string.h>
#include <unistd.h>

static const size_list default_sizes = {{1 << 20}, 1};

typedef struct {
    session current;
    const google_benchmark *library;
    char **library_words;
    workload_list catalogue, workloads;
} profile_job;

/* Who would be the cause if the process exited now; NULL once it may. */
static const char *early_exit_cause;

/* Google Benchmark exits with 0 on a flag's bad value, and so may a plugin. That is no pass. */
static void catch_early_exit(int status, void *unused) {
    (void)unused;
    if (!early_exit_cause || status == STATUS_BAD_INPUT)
        return;
    fflush(NULL);
    print_error(early_exit_cause);
    _exit(STATUS_BAD_INPUT);
}

static const char *output_path(text_list flags) {
    return setting_value(flags.items, flags.count, "--benchmark_out", NULL);
}

static bool start_library(profile_job *job, char *message) {
    const command_options *options = job->current.options;
    const text_list flags = options->benchmark_flags;
    job->library = load_google_benchmark(job->current.benchmark_module, message);
    if (!job->library)
        return false;
    char **words = job->library_words = must(calloc(flags.count + 2, sizeof *words));
    words[0] = (char *)options->program;
    for (size_t i = 0; i < flags.count; i++)
        words[i + 1] = (char *)flags.items[i];
    early_exit_cause = "Google Benchmark refuses the value of a --benchmark_ flag";
    return job->library->initialise((int)flags.count + 1, words) == 1 ||
           FAIL(message, "this build's Google Benchmark does not take '%s'", words[1]);
}

/* A gate makes plain workloads in widths of its own choosing, which their names give, as in
 * "ragged/plain-w100". So a filter that has such a name in it gets that width too. */
static number_list widths_in(const char *filter) {
    number_list widths = {0};
    for (const char *at = filter; at && (at = strstr(at, "-w")); at++)
        if (strspn(at + 2, "0123456789") < 10)
            number_list_add(&widths, strtol(at + 2, NULL, 10));
    return widths;
}

static bool choose_workloads(profile_job *job, char *message) {
    session *current = &job->current;
    const command_options *options = current->options;
    const size_list *sizes = options->sizes.count ? &options->sizes : &default_sizes;
    if (!session_read_cases(current, current->workload_folder, message))
        return false;
    const workload_request wanted = {&current->files, options->cases.count == 0,
                                     &current->selection, sizes->items, sizes->count};
    const number_list widths = widths_in(options->filter.text);
    job->catalogue = catalogue_make(&wanted, widths.items, widths.count);
    free(widths.items);
    return catalogue_check(&job->catalogue, &wanted, message) &&
           workloads_for_bench(&job->catalogue, &wanted, &job->workloads, message);
}

static void describe_device(const profile_job *job, const plugin_device *device) {
    const segsum_plugin *plugin = &device->plugin;
    const int32_t offered = job->current.workers.thread_count;
    const int32_t thread_count =
        plugin->max_threads > 0 && plugin->max_threads < offered ? plugin->max_threads : offered;
    char set_up[MESSAGE_SIZE];
    describe_set_up(device->info.configuration, device_has_own_memory(device) ? 0 : thread_count,
                    set_up);
    const char *const facts[][2] = {
        {"segsum_version", this_build.version},
        {"segsum_device", device->info.name},
        {"segsum_set_up", set_up},
        {"segsum_clock", plugin->clock == SEGSUM_CLOCK_MODELLED ? "modelled" : "measured"},
    };
    for (size_t i = 0; i < COUNT_OF(facts); i++) {
        char *value = make_loggable(must(strdup(facts[i][1])));
        if (*value)
            job->library->add_context(facts[i][0], value);
        free(value);
    }
}

static exit_status conclude(profile_outcome outcome, char *message) {
    if (outcome.claimed_count == 0)
        return BAD_INPUT(message, "nothing ran: the plugin claims none of these workloads; most "
                                  "are float32 sums, so try --dtype or another --filter");
    if (outcome.selected_count == 0)
        return BAD_INPUT(message, "nothing ran: --benchmark_filter matches no name");
    *message = '\0';
    if (outcome.failure_count > 0)
        return STATUS_FAILED;
    if (outcome.skip_count > 0)
        return BAD_INPUT(message, "%zu of %zu workloads could not be run", outcome.skip_count,
                         outcome.selected_count);
    return STATUS_PASSED;
}

static exit_status run_job(profile_job *job, char *message) {
    session *current = &job->current;
    const command_options *options = current->options;
    if (options->impls.count != 1)
        return BAD_INPUT(message, "name one plugin to profile, as in --impl ./mykernel.so");
    char path[PATH_MAX];
    if (plugin_locate(options->impls.items[0], current->plugin_folder, path, message) !=
            SEGSUM_OK ||
        !outputs_are_sound_with(options, "--benchmark_out", output_path(options->benchmark_flags),
                                message) ||
        !start_library(job, message) || !choose_workloads(job, message))
        return STATUS_BAD_INPUT;

    early_exit_cause = "the plugin or Google Benchmark ended the process before the run was over";
    plugin_device device;
    *message = '\0';
    if (!profile_open_device(&device, path, &current->workers, message)) {
        fail_in(message, "%s", options->impls.items[0]);
        return STATUS_BAD_INPUT;
    }
    describe_device(job, &device);
    const profile_outcome outcome =
        profile_workloads(job->library, &device, &job->workloads, current->selection.max_bytes);
    device_close(&device);
    return conclude(outcome, message);
}

exit_status command_profile(const command_options *options, char *message) {
    profile_job job = {0};
    session_open(&job.current, options, FOR_TIMING);
    workloads_spread_memory();
    on_exit(catch_early_exit, NULL);
    const exit_status status = run_job(&job, message);
    early_exit_cause = NULL;
    free(job.library_words);
    free(job.workloads.items);
    catalogue_free(&job.catalogue);
    session_close(&job.current);
    return status;
}
