#include "cli/session.h"

#include "base/list.h"
#include "base/text.h"
#include "cli/option_values.h"
#include "core/names.h"
#include "core/plugin_file.h"
#include "harness/simulated_process.h"

#include <ctype.h>
#include <inttypes.h>
#include <libgen.h>
#include <string.h>
#include <sys/param.h>

/* 0 if the user has not said. */
static int32_t chosen_thread_count(const command_options *options) {
    int32_t count;
    char ignored[SEGSUM_MESSAGE_SIZE];
    const char *setting = getenv("OMP_NUM_THREADS");
    return !options->threads && setting && parse_threads(setting, &count, ignored)
               ? count
               : options->threads;
}

void session_open(session *opened, const command_options *options, worker_purpose purpose) {
    char *program = must(realpath("/proc/self/exe", NULL));
    const char *prefix = dirname(dirname(program)), *worker = getenv("SEGSUM_WORKER");
    const machine_record machine = describe_machine();
    const shard part = options->part.count ? options->part : (shard){1, 1};
    *opened = (session){
        .options = options,
        .plugin_folder = format_text("%s/lib/segsum", prefix),
        .corpus_folder = format_text("%s/share/segsum/cases", prefix),
        .large_folder = format_text("%s/share/segsum/large", prefix),
        .workload_folder = format_text("%s/share/segsum/workloads", prefix),
        .worker_program = worker && *worker
                              ? must(strdup(worker))
                              : format_text("%s/libexec/segsum/segsum-worker", prefix),
        .python_worker = format_text("%s/libexec/segsum/segsum-worker.pyz", prefix),
        .simulator_folder = format_text("%s/libexec/segsum/simulator", prefix),
        .benchmark_module = format_text("%s/libexec/segsum/google-benchmark.so", prefix),
        .selection = {.filter = options->filter.given ? &options->filter.compiled : NULL,
                      .dtypes = options->dtypes,
                      .part = part,
                      .max_bytes = options->max_memory ? (size_t)options->max_memory
                                                       : machine.memory_bytes / 2},
        .context = {.label = options->label,
                    .machine = machine,
                    .part = part,
                    .policy = &opened->policy.record},
    };
    opened->workers = (worker_settings){
        .worker_program = opened->worker_program,
        .python_worker = opened->python_worker,
        .simulator_folder = options->simulate ? opened->simulator_folder : NULL,
        .wrap = options->wrap,
        .purpose = purpose,
        .timeout = options->timeout,
        .device_index = options->device,
        .thread_count =
            chosen_thread_count(options) ? chosen_thread_count(options) : machine.cpu_count,
        .options = options->impl_options.items,
        .option_count = options->impl_options.count,
    };
    free(program);
}

void session_close(session *current) {
    char ignored[SEGSUM_MESSAGE_SIZE];
    for (size_t i = 0; i < current->impl_count; i++)
        implementation_stop(&current->impls[i], ignored);
    for (size_t i = 0; current->code && i < current->impl_count; i++)
        loaded_code_free(&current->code[i]);
    free(current->code);
    context_free(&current->context);
    free(current->impls);
    free(current->records);
    gpus_free(&current->gpus);
    case_set_free(&current->files);
    policy_free(&current->policy);
    free(current->rerun_command);
    free(current->plugin_folder);
    free(current->corpus_folder);
    free(current->large_folder);
    free(current->workload_folder);
    free(current->worker_program);
    free(current->python_worker);
    free(current->simulator_folder);
    free(current->benchmark_module);
}

void session_mark_incomplete(session *current, const char *reason) {
    current->context.incomplete = reason;
    current->policy.record.ended_early = true;
}

bool session_read_cases(session *current, const char *built_in_folder, char *message) {
    const text_list *paths = &current->options->cases;
    for (size_t i = 0; i < paths->count; i++)
        if (!case_set_add(&current->files, paths->items[i], message))
            return false;
    return paths->count > 0 || case_set_add(&current->files, built_in_folder, message);
}

static void name_after_file(implementation *impl, const char *path) {
    const char *file = strrchr(path, '/') + 1, *suffix = strrchr(file, '.');
    snprintf(impl->name, sizeof impl->name, "%.*s",
             (int)(suffix ? (size_t)(suffix - file) : strlen(file)), file);
}

/* Ours come first, from the plainest to the most exotic. */
static int compare_places(const void *first, const void *second) {
    static const char *const order[] = {"serial",   "openmp", "cuda",
                                        "cuda-sim", "opencl", "xpu-sim"};
    const char *a = ((const implementation *)first)->name,
               *b = ((const implementation *)second)->name;
    for (size_t i = 0; i < COUNT_OF(order); i++)
        if (strcmp(a, order[i]) == 0 || strcmp(b, order[i]) == 0)
            return strcmp(a, order[i]) == 0 ? -1 : 1;
    return strcmp(a, b);
}

/* A file that is found twice is one plugin. */
static bool add_found_plugin(session *current, const char *path, char *message) {
    implementation found = {.settings = &current->workers};
    snprintf(found.path, sizeof found.path, "%s", path);
    name_after_file(&found, found.path);
    for (size_t earlier = 0; earlier < current->impl_count; earlier++)
        if (strcmp(current->impls[earlier].name, found.name) == 0)
            return plugin_check_name(found.name, current->plugin_folder, message) == SEGSUM_OK;
    LIST_APPEND(current->impls, current->impl_count) = found;
    return true;
}

static bool add_every_plugin(session *current, char *message) {
    glob_t paths;
    bool going = plugin_find_all(current->plugin_folder, &paths, message) == SEGSUM_OK;
    for (size_t i = 0; going && i < paths.gl_pathc; i++)
        going = add_found_plugin(current, paths.gl_pathv[i], message);
    globfree(&paths);
    if (!going || !current->impls)
        return going;
    qsort(current->impls, current->impl_count, sizeof *current->impls, compare_places);
    for (size_t i = 0; i < current->impl_count; i++)
        current->impls[i].argument = current->impls[i].path;
    return true;
}

static bool add_named_plugin(session *current, const char *argument,
                             const worker_settings *settings, char *message) {
    implementation *impl = &LIST_APPEND(current->impls, current->impl_count);
    *impl = (implementation){.settings = settings, .argument = argument, .named = true};
    if (plugin_locate(argument, current->plugin_folder, impl->path, message) != SEGSUM_OK)
        return false;
    name_after_file(impl, impl->path);
    return true;
}

static bool add_named_plugins(session *current, text_list names, char *message) {
    gpu_list *gpus = &current->gpus;
    bool going = gpus_make(gpus, current->options->gpus, &current->workers, message);
    for (size_t at = 0; at < MAX(gpus->count, 1); at++)
        for (size_t i = 0; going && i < names.count; i++)
            going = add_named_plugin(current, names.items[i],
                                     gpus->count ? &gpus->items[at].settings : &current->workers,
                                     message);
    return going;
}

/* Two builds of one plugin have one name, and their results must not run together. */
static void tell_namesakes_apart(session *current) {
    for (size_t i = current->impl_count; i-- > 0;) {
        int namesake_count = strcmp(current->impls[i].name, "core") == 0;
        for (size_t earlier = 0; earlier < i; earlier++)
            namesake_count += strcmp(current->impls[earlier].name, current->impls[i].name) == 0;
        char *name = current->impls[i].name;
        const size_t length = strnlen(name, SEGSUM_NAME_SIZE - 16);
        if (namesake_count > 0)
            snprintf(name + length, SEGSUM_NAME_SIZE - length, "#%d", namesake_count + 1);
    }
}

static void record_claims(const claim_list *claims, implementation_record *record) {
    segsum_reduction reductions = 0;
    segsum_empty empties = 0;
    for (const segsum_claim *claim = claims->rows; claim < claims->rows + claims->count; claim++) {
        reductions |= reduction_or_sum(claim->reductions);
        empties |= claim_has_conventions(claim) ? claim_empties(claim) : 0;
        record->flags |= claim->flags;
        record->alignment = MAX(record->alignment, claim->alignment);
    }
    for (const char **name = record->reductions; reductions; reductions &= reductions - 1)
        *name++ = segsum_reduction_name(reductions & -reductions);
    for (const char **name = record->empties; empties; empties &= empties - 1)
        *name++ = segsum_empty_name(empties & -empties);
}

static implementation_record describe(const implementation *impl, const machine_record *machine) {
    static const char *const clocks[] = {"measured", "modelled", "none"};
    const plugin_facts *facts = &impl->facts;
    const bool is_open = impl->opening == VERDICT_PASS, is_host = is_open && !facts->has_own_memory;
    implementation_record record = {
        .name = impl->name,
        .code_hash = impl->code ? impl->code->hash : NULL,
        .device = !*facts->device && is_host ? machine->cpu : facts->device,
        .driver = facts->driver,
        .configuration = facts->configuration,
        .clock =
            clocks[is_open && facts->clock < COUNT_OF(clocks) ? facts->clock : SEGSUM_CLOCK_NONE],
        .binding = implementation_binding(impl),
        .thread_count = is_open ? facts->thread_count : 0,
        .options = impl->settings->options,
        .option_count = impl->settings->option_count,
    };
    record_claims(&facts->claims, &record);
    return record;
}

/* A GPU in exclusive mode refuses a second context. Such a device opens once the other workers have
 * gone, and is then left free for whoever is used first. */
static void try_alone(session *current, implementation *refused) {
    char ignored[SEGSUM_MESSAGE_SIZE];
    bool was_held = false;
    for (implementation *earlier = current->impls; earlier < refused; earlier++)
        if (earlier->worker.pid && earlier->facts.has_own_memory) {
            implementation_stop(earlier, ignored);
            was_held = true;
        }
    refused->needs_device_alone = was_held && implementation_start(refused) == VERDICT_PASS;
    implementation_stop(refused, ignored);
}

bool can_take_turns(const implementation *impl, char *message) {
    return !impl->needs_device_alone ||
           FAIL(message,
                "its device opens for one process at a time, as a GPU in exclusive mode does, "
                "but implementations are compared by taking turns on it. Let processes share it "
                "(nvidia-smi --compute-mode=DEFAULT, or MPS), or bench each in a run of its own");
}

static void start_one(session *current, size_t position) {
    const command_options *options = current->options;
    implementation *impl = &current->impls[position];
    const bool is_side = options->candidate != NULL;
    impl->code = current->code ? &current->code[position] : NULL;
    if (is_side) {
        impl->folder = options->side_folders[position];
        impl->environment = options->side_environments[position].items;
        impl->environment_count = options->side_environments[position].count;
    }
    const bool is_baseline = is_side && position == 0;
    impl->known_findings =
        is_baseline ? current->policy.baseline_findings : current->policy.findings;
    impl->policy = is_baseline ? NULL : &current->policy.record;
    if (implementation_start(impl) != VERDICT_PASS && impl->facts.has_own_memory)
        try_alone(current, impl);
    if (!impl->named && strcmp(impl->name, impl->facts.name) == 0)
        impl->argument = impl->facts.name;
    if (*impl->facts.name)
        memcpy(impl->name, impl->facts.name, sizeof impl->name);
    const size_t length = strlen(impl->name);
    if (current->gpus.count > 0)
        snprintf(impl->name + length, sizeof impl->name - length, "-%s",
                 worker_option(impl->settings, "gpu"));
    current->records[position] = describe(impl, &current->context.machine);
    current->records[position].revision =
        is_side ? options->side_revisions[position] : options->revision;
    impl->record = &current->records[position];
    current->policy.record.has_simulator |= impl->facts.kind == SEGSUM_KIND_SIMULATED;
}

/* Or the option would be given, and change nothing. */
static bool can_simulate(const session *current, char *message) {
    bool is_wanted = false;
    for (size_t i = 0; i < current->impl_count; i++) {
        const implementation *impl = &current->impls[i];
        if (!implementation_is_preloaded(impl))
            continue;
        if (!simulation_is_possible(current->simulator_folder, worker_option(impl->settings, "gpu"),
                                    message))
            return false;
        is_wanted = true;
    }
    return is_wanted ||
           FAIL(message, "--simulate is for Python plugins, and none is named. A CUDA plugin that "
                         "is built with SIMULATED has a twin, NAME-sim.so");
}

bool session_start(session *current, text_list names, char *message) {
    if (!add_named_plugins(current, names, message))
        return false;
    if (names.count == 0 && !add_every_plugin(current, message))
        return false;
    if (current->impl_count == 0)
        return FAIL(message, "there is no plugin in %s", current->plugin_folder);
    if (current->options->simulate && !can_simulate(current, message))
        return false;

    current->records = must(calloc(current->impl_count, sizeof *current->records));
    current->code =
        current->tracks_code ? must(calloc(current->impl_count, sizeof *current->code)) : NULL;
    for (size_t i = 0; i < current->impl_count; i++)
        start_one(current, i);
    tell_namesakes_apart(current);
    current->context.implementations = current->records;
    current->context.implementation_count = current->impl_count;
    *message = '\0';
    return true;
}

void session_tell_of_no_kernel(const session *current) {
    for (size_t i = 0; i < current->impl_count; i++) {
        const implementation *impl = &current->impls[i];
        if (!implementation_is_preloaded(impl) || impl->launch_count > 0)
            continue;
        fputs("segsum: no kernel of ", stderr);
        write_padded(stderr, impl->name, 0);
        fputs(" reached the simulator: it ran on the CPU alone\n", stderr);
    }
}

bool session_has_built_in(const session *current, const implementation *impl) {
    const size_t length = strlen(current->plugin_folder);
    return strncmp(impl->path, current->plugin_folder, length) == 0 &&
           strrchr(impl->path, '/') == impl->path + length;
}

/* Ours may lack a library that this machine was never meant to have. Anyone's may lack its device,
 * or an option that is meant for another. */
static bool may_be_skipped(const session *current, const implementation *impl) {
    return !impl->named &&
           (session_has_built_in(current, impl) || impl->refusal == SEGSUM_UNAVAILABLE ||
            impl->refusal == SEGSUM_BAD_OPTION);
}

bool session_require_named(const session *current, char *message) {
    for (size_t i = 0; i < current->impl_count; i++) {
        const implementation *impl = &current->impls[i];
        if (impl->opening == VERDICT_SKIP && !may_be_skipped(current, impl))
            return FAIL(message, "%s%s: %s", impl->named ? impl->argument : impl->path,
                        impl->refusal == SEGSUM_UNAVAILABLE ? " is unavailable" : "",
                        impl->opening_message);
    }
    return true;
}

/* The value may be a secret, so the line takes it from the shell that runs it. */
static void write_variable(FILE *stream, const char *setting) {
    static const char name_letters[] =
        "0123456789_ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
    char *name = must(strndup(setting, strcspn(setting, "=")));
    write_shell_word(stream, name);
    if (!isdigit((unsigned char)*name) && !name[strspn(name, name_letters)])
        fprintf(stream, "=\"${%s?}\"", name);
    else /* no shell has such a variable */
        fputs("=VALUE", stream);
    free(name);
}

static char *begin_rerun_command(const session *current) {
    const command_options *options = current->options;
    growing_text made;
    FILE *stream = text_begin(&made);
    const text_list *environment = &options->side_environments[1];
    for (size_t i = 0; i < environment->count; i++) {
        fputs(i ? "" : " env", stream);
        write_variable(stream, environment->items[i]);
    }
    write_shell_word(stream, options->program);
    fputs(" check", stream);
    for (size_t i = 0; i < options->impl_options.count; i++) {
        fputs(" --impl-option", stream);
        write_shell_word(stream, options->impl_options.items[i]);
    }
    if (options->simulate)
        fputs(" --simulate", stream);
    if (options->device)
        fprintf(stream, " --device %d", options->device);
    if (options->repeat)
        fprintf(stream, " --repeat %d", options->repeat);
    if (options->timeout > 0)
        fprintf(stream, " --timeout %g", options->timeout);
    if (options->max_memory)
        fprintf(stream, " --max-memory %" PRId64, options->max_memory);
    if (options->strict)
        fputs(" --strict", stream);
    if (current->policy.findings) {
        fputs(" --policy", stream);
        write_shell_word(stream, options->policy);
    }
    if (options->wrap) {
        fputs(" --wrap", stream);
        write_shell_word(stream, options->wrap);
    }
    char *command = text_end(&made),
         *line = must(strdup(command + 1)); /* without the first space */
    free(command);
    return line;
}

void session_add_sweeps(const session *current, case_suite *suite) {
    const command_options *options = current->options;
    suite->max_sweep_bytes = current->selection.max_bytes;
    suite_add_small_cases(suite);
    if (!options->no_sweeps)
        suite_add_sweeps(suite, options->large, !options->threads);
    suite_put_long_cases_last(suite);
}

checker session_checker(session *current, const case_suite *suite, check_results *results) {
    const command_options *options = current->options;
    current->rerun_command = begin_rerun_command(current);
    return (checker){
        .suite = suite,
        .strict = options->strict,
        .failure_folder = options->save_failures,
        .repeat_count = options->repeat,
        .job_count = options->jobs,
        .max_bytes = current->selection.max_bytes,
        .fails_fast = options->fail_fast,
        .shows_coverage = options->coverage,
        .policy = &current->policy,
        .rerun = {current->rerun_command, chosen_thread_count(options) > 0, current->corpus_folder,
                  current->large_folder},
        .results = results,
    };
}
