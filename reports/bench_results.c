/* The file is in Google Benchmark's format, so that its tools and dashboards read it. */
#include "reports/bench_results.h"

#include "base/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

static const double nanoseconds = 1e9;

void bench_results_free(bench_results *results) {
    for (size_t i = 0; i < results->count; i++) {
        free(results->rows[i].message);
        free(results->rows[i].rounds);
        free(results->rows[i].counters);
        free(results->rows[i].costs);
    }
    free(results->rows);
}

char *bench_run_name(const implementation_record *impl, const workload_record *workload) {
    return format_text("%s/%s/%s/%" PRId64 "/manual_time", impl->name, workload->name,
                       workload->dtype, workload->size);
}

/* Of the kernel or of the probe, in the order of the rounds. The caller frees it. */
static sample round_seconds(const bench_round *rounds, size_t count, bool of_probe) {
    sample seconds = {0};
    for (size_t i = 0; i < count; i++)
        sample_add(&seconds, of_probe ? rounds[i].probe_seconds : rounds[i].seconds);
    return seconds;
}

static estimate median_seconds(const bench_round *rounds, size_t count, bool of_probe) {
    sample seconds = round_seconds(rounds, count, of_probe);
    const estimate median = median_of_rounds(&seconds);
    sample_free(&seconds);
    return median;
}

estimate bench_seconds(const bench_row *row) {
    return median_seconds(row->rounds, row->round_count, false);
}

static bool is_measured(const bench_row *row) {
    return row->status == VERDICT_PASS && strcmp(row->impl->clock, "measured") == 0;
}

static bool same_workload(const workload_record *first, const workload_record *second) {
    return first->name == second->name && first->dtype == second->dtype &&
           first->size == second->size;
}

const bench_row *bench_baseline(const bench_results *results, const bench_row *row) {
    const bench_row *first = results->rows, *end = first + results->count;
    const implementation_record *baseline = row->impl;
    for (const bench_row *other = first; other < end; other++)
        if (is_measured(other) && other->impl < baseline)
            baseline = other->impl;
    for (const bench_row *other = first; other < end && is_measured(row); other++)
        if (other->impl == baseline && is_measured(other) &&
            same_workload(&other->workload, &row->workload))
            return other;
    return NULL;
}

estimate bench_ratio(const bench_row *row, const bench_row *baseline) {
    const size_t count = MIN(row->round_count, baseline->round_count);
    sample own = round_seconds(row->rounds, count, false);
    sample theirs = round_seconds(baseline->rounds, count, false);
    const estimate ratio = ratio_by_rounds(own.items, theirs.items, count);
    sample_free(&own);
    sample_free(&theirs);
    return ratio;
}

/* A plugin's or a user's key must not shadow one of the format's. */
static char *free_key(const cJSON *object, const char *name) {
    char *key = printable_copy(name);
    while (cJSON_GetObjectItemCaseSensitive(object, key)) {
        char *longer = format_text("%s_", key);
        free(key);
        key = longer;
    }
    return key;
}

static void add_rounds(cJSON *object, const bench_row *row) {
    const estimate own = bench_seconds(row),
                   limit = median_seconds(row->rounds, row->round_count, true);
    json_add_number(object, "rounds", (double)row->round_count);
    sample times = round_seconds(row->rounds, row->round_count, false);
    for (size_t i = 0; i < times.count; i++)
        times.items[i] *= nanoseconds;
    json_add_numbers(object, "round_times", times.items, times.count);
    sample_free(&times);
    json_add_number(object, "time_low", own.low * nanoseconds);
    json_add_number(object, "time_high", own.high * nanoseconds);
    json_add_number(object, "limit_bytes_per_second", (double)row->bytes / limit.middle);
    json_add_number(object, "limit_low", (double)row->bytes / limit.high);
    json_add_number(object, "limit_high", (double)row->bytes / limit.low);
}

static void add_figures(cJSON *object, const bench_results *results, const bench_row *row,
                        double seconds) {
    json_add_number(object, "bytes", (double)row->bytes);
    json_add_number(object, "bytes_per_second", (double)row->bytes / seconds);
    add_rounds(object, row);
    json_add_number(object, "fraction_of_limit", row->fraction_of_limit);
    json_add_number(object, "fraction_of_scatter_limit", row->fraction_of_scatter_limit);
    json_add_number(object, "upload_seconds", row->upload_seconds);
    json_add_number(object, "download_seconds", row->download_seconds);
    const bench_row *baseline = bench_baseline(results, row);
    if (baseline && baseline != row) {
        const estimate ratio = bench_ratio(row, baseline);
        json_add_text(object, "baseline", baseline->impl->name);
        json_add_number(object, "time_ratio", ratio.middle);
        json_add_number(object, "time_ratio_low", ratio.low);
        json_add_number(object, "time_ratio_high", ratio.high);
    }
    json_add_text(object, "warning", row->doubts ? describe_doubts(row->doubts).text : NULL);
    json_add_text(object, "costs", row->costs);
    for (size_t i = 0; i < row->counter_count; i++) {
        char *key = free_key(object, row->counters[i].name);
        json_add_number(object, key, row->counters[i].value);
        free(key);
    }
}

/* One repetition, or one statistic over all of them. */
typedef struct {
    const char *aggregate; /* NULL for a repetition */
    double value;          /* seconds a call, unless it is a ratio */
    int64_t iterations;
    size_t repetition;
    bool is_spread, is_ratio;
} bench_run;

static void add_run(cJSON *runs, const bench_results *results, const bench_row *row,
                    bench_run run) {
    cJSON *object = json_append_object(runs);
    char *run_name = bench_run_name(row->impl, &row->workload);
    char *name = run.aggregate ? format_text("%s_%s", run_name, run.aggregate) : NULL;
    json_add_text(object, "name", name ? name : run_name);
    json_add_number(object, "family_index", (double)(row - results->rows));
    json_add_number(object, "per_family_instance_index", 0);
    json_add_text(object, "run_name", run_name);
    json_add_text(object, "run_type", run.aggregate ? "aggregate" : "iteration");
    json_add_number(object, "repetitions", (double)results->repetition_count);
    if (run.aggregate) {
        json_add_text(object, "aggregate_name", run.aggregate);
        json_add_text(object, "aggregate_unit", run.is_ratio ? "percentage" : "time");
    } else {
        json_add_number(object, "repetition_index", (double)run.repetition);
    }
    json_add_number(object, "threads", 1); /* Google Benchmark's own */
    json_add_number(object, "iterations", (double)run.iterations);
    json_add_number(object, "real_time", run.value * (run.is_ratio ? 1 : nanoseconds));
    json_add_number(object, "cpu_time", run.value * (run.is_ratio ? 1 : nanoseconds));
    json_add_text(object, "time_unit", "ns");
    if (strcmp(row->impl->clock, "modelled") == 0)
        json_add_text(object, "label", "modelled");
    json_add_text(object, "impl", row->impl->name);
    json_add_workload(object, &row->workload, row->impl);
    if (!run.is_spread)
        add_figures(object, results, row, run.value);
    free(name);
    free(run_name);
}

static void add_aggregates(cJSON *runs, const bench_results *results, const bench_row *row,
                           sample *times) {
    const int64_t count = (int64_t)times->count;
    const double mean = sample_mean(times);
    double squares = 0;
    for (size_t i = 0; i < times->count; i++)
        squares += pow(times->items[i] - mean, 2);
    const double deviation = sqrt(squares / (double)(count - 1));
    add_run(runs, results, row, (bench_run){"mean", mean, count});
    add_run(runs, results, row, (bench_run){"median", sample_median(times), count});
    add_run(runs, results, row, (bench_run){"stddev", deviation, count, .is_spread = true});
    add_run(runs, results, row,
            (bench_run){"cv", deviation / mean, count, .is_spread = true, .is_ratio = true});
}

static void add_runs(cJSON *runs, const bench_results *results, const bench_row *row) {
    const size_t count = results->repetition_count, rounds_each = row->round_count / count;
    sample times = {0};
    for (size_t repetition = 0; repetition < count; repetition++) {
        const bench_round *rounds = row->rounds + repetition * rounds_each;
        bench_run run = {.value = median_seconds(rounds, rounds_each, false).middle,
                         .repetition = repetition};
        for (size_t i = 0; i < rounds_each; i++)
            run.iterations += rounds[i].call_count;
        if (count == 1 || !results->writes_aggregates_only)
            add_run(runs, results, row, run);
        sample_add(&times, run.value);
    }
    if (count > 1)
        add_aggregates(runs, results, row, &times);
    sample_free(&times);
}

static void add_context(cJSON *context, const bench_results *results) {
    json_add_context(context, "bench", results->context);
    json_add_text(context, "executable", "segsum");
    json_add_number(context, "num_cpus", results->context->machine.cpu_count);
    must(cJSON_AddBoolToObject(context, "cold", results->cold));
    json_add_text(context, "memory_placement", results->memory_placement);
    for (size_t i = 0; i < results->note_count; i++) {
        const char *note = results->notes[i], *value = strchr(note, '=') + 1;
        char *name = must(strndup(note, (size_t)(value - 1 - note))),
             *key = free_key(context, name);
        json_add_text(context, key, value);
        free(key);
        free(name);
    }
}

void bench_write_json(FILE *stream, const void *content) {
    const bench_results *results = content;
    cJSON *root = must(cJSON_CreateObject());
    add_context(must(cJSON_AddObjectToObject(root, "context")), results);
    cJSON *timed = must(cJSON_AddArrayToObject(root, "benchmarks"));
    cJSON *untimed = must(cJSON_AddArrayToObject(root, "untimed"));
    for (size_t i = 0; i < results->count; i++) {
        const bench_row *row = &results->rows[i];
        if (row->status == VERDICT_PASS) {
            add_runs(timed, results, row);
            continue;
        }
        cJSON *object = json_append_object(untimed);
        json_add_text(object, "impl", row->impl->name);
        json_add_workload(object, &row->workload, row->impl);
        json_add_text(object, "status", verdict_name(row->status));
        json_add_text(object, "message", row->message);
    }
    json_write_and_delete(stream, root);
}
