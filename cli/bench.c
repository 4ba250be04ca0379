#include "cli/commands.h"

#include "base/early_end.h"
#include "base/list.h"
#include "base/text.h"
#include "bench/catalogue.h"
#include "cli/bench_page.h"
#include "cli/benchmark_flags.h"
#include "cli/outputs.h"
#include "cli/session.h"

#include <string.h>
#include <sys/param.h>

static const size_list default_sizes = {{1 << 10, 32 << 10, 1 << 20, 16 << 20, 64 << 20}, 5};

typedef struct {
    session current;
    benchmark_flags flags;
    workload_request wanted;
    workload_list catalogue, workloads;
    bench_results results;
    bool any_is_selected;
    FILE *console;
} bench_job;

/* Why an implementation is left out of the whole run. */
static bool is_left_out(const implementation *impl, bool cold, char *reason) {
    if (impl->opening == VERDICT_SKIP)
        return !FAIL(reason, "unavailable: %s", impl->opening_message);
    if (impl->opening != VERDICT_PASS)
        return false;
    if (reason_not_to_time(impl))
        return !FAIL(reason, "%s", reason_not_to_time(impl));
    if (!can_take_turns(impl, reason))
        return true;
    return cold && !impl->facts.can_flush && !FAIL(reason, "it cannot empty its caches for --cold");
}

static bool is_selected(const bench_job *job, const implementation *impl, const workload *chosen) {
    char *name = bench_run_name(impl->record, &chosen->record);
    const bool selected = benchmark_flags_select(&job->flags, name);
    if (selected && job->flags.lists_only) {
        write_padded(stdout, name, 0);
        putchar('\n');
    }
    free(name);
    return selected;
}

static void add_left_out_row(bench_job *job, const implementation *impl, const workload *chosen,
                             const char *reason) {
    const bench_row row = {impl->record, chosen->record, VERDICT_SKIP, .is_left_out = true,
                           .message = must(strdup(reason))};
    LIST_APPEND(job->results.rows, job->results.count) = row;
}

/* Fails on a fault of a case file. */
static bool time_all(bench_job *job, char *message) {
    session *current = &job->current;
    round_schedule schedule = rounds_open(&job->workloads, current->impls, current->impl_count,
                                          current->selection.max_bytes);
    for (timed_workload *timed = schedule.workloads; timed < schedule.workloads + schedule.count;
         timed++)
        for (timed_impl *own = timed->impls; own < timed->impls + timed->impl_count; own++) {
            const bool selected = is_selected(job, own->impl, timed->chosen);
            job->any_is_selected |= selected;
            own->is_left_out = !selected || is_left_out(own->impl, job->results.cold, message);
            if (selected && own->is_left_out)
                add_left_out_row(job, own->impl, timed->chosen, message);
        }
    const bool measured = measure(&schedule, &job->flags.timing, &job->results, message);
    rounds_close(&schedule);
    return measured;
}

static exit_status list_names(const bench_job *job, char *message) {
    bool any = false;
    for (size_t w = 0; w < job->workloads.count; w++)
        for (size_t i = 0; i < job->current.impl_count; i++)
            if (!is_left_out(&job->current.impls[i], job->results.cold, message))
                any |= is_selected(job, &job->current.impls[i], &job->workloads.items[w]);
    return any ? STATUS_PASSED : BAD_INPUT(message, "no benchmark is selected");
}

static bool introduce(const bench_job *job, char *message) {
    for (size_t i = 0; i < job->current.impl_count; i++) {
        const implementation *impl = &job->current.impls[i];
        const bool left_out = is_left_out(impl, job->results.cold, message);
        if (left_out && impl->named)
            return fail_in(message, "%s", impl->argument);
        if (left_out)
            fail_in(message, "%s is skipped", impl->name);
        else
            snprintf(message, SEGSUM_MESSAGE_SIZE, "%s: %s", impl->name, impl->record->device);
        char set_up[MESSAGE_SIZE];
        describe_set_up(impl->facts.configuration,
                        impl->facts.has_own_memory ? 0 : impl->facts.thread_count, set_up);
        if (!left_out && *set_up)
            message_append(message, ", %s", set_up);
        write_indented(job->console, message, 2);
        fputc('\n', job->console);
    }
    fputc('\n', job->console);
    fflush(job->console);
    return true;
}

/* The most bytes that it was timed on; 0 if it was not. */
static size_t largest_timed(const bench_results *results, const implementation *impl) {
    size_t largest = 0;
    for (size_t i = 0; i < results->count; i++)
        if (results->rows[i].impl == impl->record && results->rows[i].status == VERDICT_PASS)
            largest = MAX(largest, MAX(results->rows[i].bytes, 1));
    return largest;
}

static void warn_of_cache(bench_job *job, const implementation *impl) {
    const size_t largest = largest_timed(&job->results, impl);
    const size_t cache = impl->facts.cache_bytes || impl->facts.has_own_memory
                             ? impl->facts.cache_bytes
                             : job->current.context.machine.cache_bytes;
    if (largest > 0 && largest <= cache && !job->results.cold)
        context_warn(&job->current.context,
                     "every size fits the cache of %s (%.0f MiB), so none measures its memory",
                     impl->name, (double)cache / (1 << 20));
}

static bool has_work_in_other_shards(const bench_job *job, const implementation *impl) {
    case_selection unsharded = job->current.selection;
    unsharded.part = (shard){1, 1};
    workload_request wanted = job->wanted;
    wanted.selection = &unsharded;
    workload_list whole = {0};
    char ignored[MESSAGE_SIZE];
    bool has_work = false;
    if (job->current.selection.part.count > 1 && !is_left_out(impl, job->results.cold, ignored) &&
        workloads_for_bench(&job->catalogue, &wanted, &whole, ignored))
        for (const workload *other = whole.items; other < whole.items + whole.count && !has_work;
             other++)
            has_work = is_selected(job, impl, other) &&
                       workload_is_claimed(other, unsharded.max_bytes, &impl->facts.claims);
    free(whole.items);
    return has_work;
}

static exit_status conclude(const bench_job *job, char *message) {
    const bench_results *results = &job->results;
    for (size_t i = 0; i < results->count; i++)
        if (verdict_is_failure(results->rows[i].status))
            return STATUS_FAILED;
    bool any = false;
    for (size_t i = 0; i < job->current.impl_count; i++) {
        const implementation *impl = &job->current.impls[i];
        const bool has_work =
            largest_timed(results, impl) > 0 || has_work_in_other_shards(job, impl);
        if (impl->named && !has_work)
            return BAD_INPUT(
                message,
                "%s ran no workload; most are float32 sums, so give --dtype for another dtype, "
                "and --filter min-, max-, mean-, bag/ or plain- for another operation",
                impl->argument);
        any |= has_work;
    }
    *message = '\0';
    return any ? STATUS_PASSED : BAD_INPUT(message, "nothing ran");
}

static bool write_results(const bench_job *job) {
    const bool has_json = output_write(job->current.options->json, bench_write_json, &job->results);
    const bool has_out = output_write(job->flags.out, bench_write_json, &job->results);
    if (job->flags.prints_json)
        bench_write_json(stdout, &job->results);
    const bool has_page = bench_write_page(job->current.options, &job->results);
    return has_json && has_out && has_page;
}

static void save_finished(void *work, const char *reason) {
    bench_job *job = work;
    session_mark_incomplete(&job->current, reason);
    write_results(job);
    bench_print_table(job->console, &job->results);
}

/* A plugin may ignore the option, and its times would then pass for those of that GPU. */
static bool all_model_gpus(const session *current, char *message) {
    for (const implementation *impl = current->impls;
         current->gpus.count > 0 && impl < current->impls + current->impl_count; impl++)
        if (impl->opening == VERDICT_PASS && impl->facts.clock != SEGSUM_CLOCK_MODELLED)
            return FAIL(message,
                        "--gpu is for simulated plugins, and the times of %s are not modelled",
                        impl->argument);
    return true;
}

static bool start_workers(bench_job *job, char *message) {
    static const char *simulated[] = {"cuda-sim"};
    const command_options *options = job->current.options;
    const bool takes_default = options->gpus.count > 0 && options->impls.count == 0;
    return session_start(&job->current, takes_default ? (text_list){simulated, 1} : options->impls,
                         message) &&
           session_require_named(&job->current, message) && all_model_gpus(&job->current, message);
}

static exit_status time_and_report(bench_job *job, char *message) {
    session *current = &job->current;
    if (!start_workers(job, message) || !introduce(job, message) || !time_all(job, message))
        return STATUS_BAD_INPUT;
    if (!job->any_is_selected && current->selection.part.count == 1)
        return BAD_INPUT(message, "nothing ran: --benchmark_filter matches no name");
    policy_print(job->console, &current->policy.record);
    bench_print_table(job->console, &job->results);
    for (size_t i = 0; i < current->impl_count; i++)
        warn_of_cache(job, &current->impls[i]);
    *message = '\0';
    return write_results(job) ? conclude(job, message) : STATUS_BAD_INPUT;
}

static exit_status run_job(bench_job *job, char *message) {
    session *current = &job->current;
    const command_options *options = current->options;
    const size_list *sizes = options->sizes.count ? &options->sizes : &default_sizes;
    job->wanted = (workload_request){&current->files, options->cases.count == 0,
                                     &current->selection, sizes->items, sizes->count};
    if (!benchmark_flags_parse(options->benchmark_flags, &job->flags, message) ||
        !spares_results("--html", options->html, message) ||
        !outputs_are_sound_with(options, "--benchmark_out", job->flags.out, message) ||
        !policy_read(&current->policy, options->policy, message) ||
        !session_read_cases(current, current->workload_folder, message))
        return STATUS_BAD_INPUT;
    job->catalogue = catalogue_make(&job->wanted, NULL, 0);
    if (!catalogue_check(&job->catalogue, &job->wanted, message) ||
        !workloads_for_bench(&job->catalogue, &job->wanted, &job->workloads, message))
        return STATUS_BAD_INPUT;
    if (job->flags.lists_only)
        return start_workers(job, message) ? list_names(job, message) : STATUS_BAD_INPUT;

    job->results.notes = job->flags.notes.items;
    job->results.note_count = job->flags.notes.count;
    job->results.writes_aggregates_only = job->flags.writes_aggregates_only;
    job->console = job->flags.prints_json ? stderr : stdout;
    rescue saving = {save_finished, job};
    rescue_begin(&saving);
    defer_signals();
    const exit_status status = time_and_report(job, message);
    rescue_end(&saving);
    return status;
}

exit_status command_bench(const command_options *options, char *message) {
    bench_job job = {
        .flags.timing.cold = options->cold,
        .results = {&job.current.context, options->cold,
                    .memory_placement = workloads_spread_memory()},
    };
    session_open(&job.current, options, FOR_TIMING);
    job.current.tracks_code = true;
    const exit_status status = run_job(&job, message);
    if (status == STATUS_PASSED)
        session_tell_of_no_kernel(&job.current);
    bench_results_free(&job.results);
    free(job.workloads.items);
    catalogue_free(&job.catalogue);
    benchmark_flags_free(&job.flags);
    session_close(&job.current);
    return status;
}
