/* The times of a benchmark run, and their writers. */
#ifndef REPORTS_BENCH_RESULTS_H
#define REPORTS_BENCH_RESULTS_H

#include "reports/verdict.h"
#include "reports/workload_record.h"

/* Above this fraction of the limit, the probe is weak or work was skipped. */
#define HIGHEST_CREDIBLE_FRACTION 1.15

/* One repetition, or one statistic over all of them. */
typedef struct {
    int64_t iterations, repetition_index, repetition_count;
    char aggregate[16]; /* empty for a repetition */
    bool is_ratio;      /* and not a time */
    double value;       /* seconds a call */
} bench_run;

typedef struct {
    const char *name;
    double value;
} bench_counter;

/* Owns its message and its lists. A figure that was not measured is NaN. */
typedef struct {
    const implementation_record *impl;
    workload_record workload;
    verdict status; /* only a pass has figures */
    char *message;

    size_t bytes;
    double seconds_low, seconds_high;
    double limit_bytes_per_second, fraction_of_limit;
    double upload_seconds, download_seconds;
    bench_run *runs;
    size_t run_count;
    bench_counter *counters;
    size_t counter_count;
} bench_row;

typedef struct {
    const run_context *context;
    bool cold;
    const char *memory_placement;
    const char *const *notes; /* KEY=VALUE, for the context */
    size_t note_count;
    bench_row *rows;
    size_t count;
} bench_results;

void bench_results_free(bench_results *results);

/* IMPL/WORKLOAD/DTYPE/ELEMENTS/manual_time. The caller frees it. */
char *bench_run_name(const implementation_record *impl, const workload_record *workload);

/* Why the row's figures should be doubted, or NULL. */
const char *bench_warning(const bench_row *row);

/* A file_writer, of a bench_results. */
void bench_write_json(FILE *stream, const void *content);

void bench_print_headings(FILE *stream);
void bench_print_row(FILE *stream, const bench_row *row);

#endif
