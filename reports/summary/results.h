/* Result files of any kind (docs/reference/result-files.md), read into rows of one shape.
 * A text that a file does not give is "", and a number NaN. */
#ifndef REPORTS_SUMMARY_RESULTS_H
#define REPORTS_SUMMARY_RESULTS_H

#include "reports/disturbance.h"
#include "reports/policy_record.h"
#include "reports/summary/pool.h"

#include <math.h>
#include <string.h>

typedef enum { KIND_CHECK, KIND_BENCH, KIND_GATE, KIND_COUNT } result_kind;
extern const char *const kind_names[KIND_COUNT];

/* The statuses of check and bench and the verdicts of gate. Of two, the later one counts. */
typedef enum {
    OUTCOME_SKIP,
    OUTCOME_PASS,
    OUTCOME_INCONCLUSIVE,
    OUTCOME_REGRESSION,
    OUTCOME_ERROR,
    OUTCOME_FAIL,
    OUTCOME_TIMEOUT,
    OUTCOME_CRASH,
    OUTCOME_COUNT,
} outcome;
extern const char *const outcome_names[OUTCOME_COUNT];

typedef struct {
    const char *name, *device, *driver, *configuration, *clock, *binding, *options;
    const char *reductions, *empties, *assumptions;
    const char *revision, *code_hash;
    double threads;
    double model_error; /* of its modelled times against real ones, as a fraction */
} impl_facts;

typedef struct {
    const char *path, *date;
    const char *incomplete;  /* why its run ended early */
    double date_nanoseconds; /* 0 if not given */
    result_kind kind;
    const char *machine, *cpu, *os;
    const char *cpu_in_full; /* with its family and model */
    const char **warnings;   /* ends in NULL */
    double cpus, memory_bytes, cache_bytes;
    const char *version, *commit, *compiler, *flags;
    int64_t shard_index, shard_count;
    impl_facts *impls;
    size_t impl_count;

    bool cold; /* of a bench file */
    const char *memory_placement;
    disturbance spreads;

    outcome verdict; /* of a gate file */
    const char *baseline, *candidate;
    double margin, confidence;
} result_file;

typedef struct {
    const result_file *file;
    impl_facts impl; /* of a gate: the candidate */
    const char *case_name, *dtype, *message, *rerun;
    const char **tags; /* ends in NULL */
    double size;
    outcome status;

    /* Of one call. A rate is in bytes a second. */
    double seconds, seconds_low, seconds_high, upload_seconds, download_seconds;
    double bytes, rate, limit_rate, fraction_of_limit, repetition;
    double limit_low, limit_high, fraction_of_scatter_limit;
    const double *round_seconds; /* in the order of the rounds */
    size_t round_count;
    const char *warning;

    double ratio, ratio_low, ratio_high, pairs, baseline_seconds;
    double margin, total_ratio; /* the row's own margin, or else the file's */
    double slow_pairs;
    bool is_improved, stalls;
} result_row;

/* An entry of a file's policy. */
typedef struct {
    const result_file *file;
    const char *pattern, *dtype, *reason;
    bool is_stale;
    rule_kind kind;
    double amount;
    const char **uses; /* each as "impl: case (dtype)" */
    size_t use_count;
} policy_entry;

typedef struct {
    const result_file **files;
    result_row *rows; /* in the order of the files */
    policy_entry *policies;
    size_t file_count, row_count, policy_count;
    pool memory;
} result_set;

/* Free the set even if this fails. */
bool results_add_file(result_set *results, const char *path, char *message);
/* The same for JSON that has been parsed. The report calls the file `path`. */
bool results_add_json(result_set *results, const cJSON *root, const char *path, char *message);
void results_free(result_set *results);

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static inline bool same_text(const char *first, const char *second) {
    return strcmp(first, second) == 0;
}

/* Negative if the first was written earlier. */
static inline int compare_file_dates(const result_file *first, const result_file *second) {
    const int order = strcmp(first->date, second->date);
    return order ? order
                 : (first->date_nanoseconds > second->date_nanoseconds) -
                       (first->date_nanoseconds < second->date_nanoseconds);
}

static inline bool is_modelled(const impl_facts *impl) {
    return same_text(impl->clock, "modelled");
}

static inline bool runs_on_host(const result_row *row) {
    return !*row->impl.device || same_text(row->impl.device, row->file->cpu);
}

/* NaN unless it has a measured time with an interval. */
static inline double measured_spread(const result_row *row) {
    return same_text(row->impl.clock, "measured")
               ? spread_of((estimate){row->seconds, row->seconds_low, row->seconds_high})
               : NAN;
}

static inline bool is_failure(outcome status) {
    return status >= OUTCOME_REGRESSION;
}

#endif
