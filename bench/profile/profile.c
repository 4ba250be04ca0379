#include "bench/profile/profile.h"

#include "base/list.h"
#include "base/text.h"
#include "bench/profile/loaded_workload.h"
#include "core/plugin_file.h"
#include "harness/worker/binding.h"
#include "simulator/known_findings.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

const google_benchmark *load_google_benchmark(const char *path, char *message) {
    void *module = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    const google_benchmark *library = module ? dlsym(module, "segsum_google_benchmark") : NULL;
    if (!library)
        snprintf(message, MESSAGE_SIZE, "%s",
                 access(path, F_OK) == 0
                     ? dlerror()
                     : "this segsum was built without Google Benchmark: install libbenchmark-dev "
                       "(or google-benchmark-devel), and build it again");
    return library;
}

static bool open_with_options(plugin_device *device, const segsum_plugin *table,
                              const worker_settings *settings, char *message) {
    segsum_option options[MAX_OPTIONS];
    for (size_t i = 0; i < settings->option_count; i++) {
        const char *setting = settings->options[i];
        const size_t length = strcspn(setting, "=");
        options[i] = (segsum_option){must(strndup(setting, length)), setting + length + 1};
    }
    const segsum_open_request request = {.struct_size = sizeof request,
                                         .device_index = settings->device_index,
                                         .thread_count = settings->thread_count,
                                         .options = options,
                                         .option_count = settings->option_count,
                                         .option_stride = sizeof *options};
    const segsum_status status = device_open(device, table, &request, message);
    for (size_t i = 0; i < settings->option_count; i++)
        free((char *)options[i].key);
    if (status != SEGSUM_OK && !*message)
        snprintf(message, MESSAGE_SIZE, "%s", segsum_status_name(status));
    return status == SEGSUM_OK;
}

bool profile_open_device(plugin_device *device, const char *path, const worker_settings *settings,
                         char *message) {
    if (plugin_is_python(path))
        return FAIL(message, "`segsum profile` takes compiled plugins only. Time a Python plugin "
                             "with `segsum bench`, whose --wrap starts it under a profiler");
    char threads[16];
    snprintf(threads, sizeof threads, "%d", settings->thread_count);
    setenv("OMP_NUM_THREADS", threads, true);
    setenv(KNOWN_FINDINGS_VARIABLE, "", true);
    bind_openmp(path); /* which loads whatever runtime the plugin is linked with */

    const segsum_plugin *table;
    if (plugin_load(path, &table, message) != SEGSUM_OK ||
        !open_with_options(device, table, settings, message))
        return false;
    if (device->plugin.clock != SEGSUM_CLOCK_NONE)
        return true;
    device_close(device);
    return FAIL(message, "it has no clock, and is never timed");
}

/* What the benchmarks share. One workload is loaded at a time, and stays so between batches. */
typedef struct {
    plugin_device *device;
    size_t max_bytes;
    loaded_workload loaded;
    profile_outcome outcome;
    char message[MESSAGE_SIZE];
} profile_run;

typedef struct {
    profile_run *run;
    const workload *chosen;
    char *name;
    char *error; /* once it has one, the kernel is not called on it again */
} profiled_workload;

static const char *error_of(profiled_workload *own, verdict outcome) {
    if (outcome == VERDICT_PASS)
        return NULL;
    profile_run *run = own->run;
    ++*(outcome == VERDICT_SKIP ? &run->outcome.skip_count : &run->outcome.failure_count);
    own->error = make_loggable(
        format_text("%s%s", outcome == VERDICT_SKIP ? "skipped: " : "", run->message));
    fprintf(stderr, "%s  %s\n      ", verdict_label(outcome), own->name);
    write_indented(stderr, run->message, 6);
    fputc('\n', stderr);
    return own->error;
}

static const char *prepare(void *benchmark, size_t *bytes_a_call) {
    profiled_workload *own = benchmark;
    profile_run *run = own->run;
    if (own->error)
        return own->error;
    *run->message = '\0';
    verdict outcome = VERDICT_PASS;
    if (run->loaded.chosen != own->chosen)
        outcome =
            workload_load(&run->loaded, run->device, own->chosen, run->max_bytes, run->message);
    if (outcome == VERDICT_PASS)
        outcome = loaded_poison_output(&run->loaded, run->message);
    *bytes_a_call = run->loaded.built.bytes;
    return_to_own_core();
    return error_of(own, outcome);
}

static const char *call(void *benchmark, int64_t count, double *seconds) {
    profiled_workload *own = benchmark;
    return error_of(own, loaded_call(&own->run->loaded, count, seconds, own->run->message));
}

static const char *verify(void *benchmark) {
    profiled_workload *own = benchmark;
    return error_of(own, loaded_verify_output(&own->run->loaded, own->run->message));
}

/* One that cannot be planned goes by its name, so that it is listed as skipped. */
static bool is_claimed(const workload *chosen, const profile_run *run) {
    const claim_list *claims = &run->device->claims;
    if (!claims_name_reduction(claims, chosen->kernel, chosen->dtype, chosen->reduction))
        return false;
    char ignored[MESSAGE_SIZE];
    sum_problem outline = {0};
    call_plan plan;
    const bool is_planned =
        workload_inputs(chosen, case_outline, run->max_bytes, &outline, ignored) == SEGSUM_OK &&
        workload_plan(chosen, &outline, &plan);
    problem_free(&outline);
    return !is_planned || claims_cover(claims, &plan, &(segsum_claim){0}, ignored) == SEGSUM_OK;
}

static benchmark_clock clock_of(const segsum_plugin *plugin) {
    if (plugin->clock == SEGSUM_CLOCK_MODELLED)
        return TIMED_BY_MODEL;
    return plugin->start_timer ? TIMED_BY_DEVICE : TIMED_BY_HOST;
}

profile_outcome profile_workloads(const google_benchmark *library, plugin_device *device,
                                  const workload_list *workloads, size_t max_bytes) {
    static const benchmark_steps steps = {prepare, call, verify};
    profile_run run = {device, max_bytes};
    profiled_workload *all = must(calloc(MAX(workloads->count, 1), sizeof *all));
    for (size_t i = 0; i < workloads->count; i++) {
        const workload *chosen = &workloads->items[i];
        if (!is_claimed(chosen, &run))
            continue;
        char *name = format_text("%s/%s/%s/%" PRId64, device->plugin.name, chosen->record.name,
                                 chosen->record.dtype, chosen->record.size);
        all[i] = (profiled_workload){&run, chosen, make_loggable(name)};
        library->add(name, clock_of(&device->plugin), &steps, &all[i]);
        run.outcome.claimed_count++;
    }
    if (run.outcome.claimed_count > 0)
        run.outcome.selected_count = library->run();
    workload_unload(&run.loaded);
    for (size_t i = 0; i < workloads->count; i++) {
        free(all[i].name);
        free(all[i].error);
    }
    free(all);
    return run.outcome;
}
