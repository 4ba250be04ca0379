/* The verdicts of a gate, and their writers. */
#ifndef REPORTS_GATE_RESULTS_H
#define REPORTS_GATE_RESULTS_H

#include "reports/check_results.h"
#include "reports/workload_record.h"

/* In percent. Above it a gate would never fail. */
enum { MAX_MARGIN = 1000 };

/* From best to worst. */
typedef enum {
    GATE_SKIPPED,
    GATE_PASS,
    GATE_INCONCLUSIVE,
    GATE_REGRESSION,
    GATE_ERROR,
} gate_verdict;

/* Ratios are the candidate's time over the baseline's; NaN or infinite where not known. */
typedef struct {
    gate_verdict verdict;
    /* The total time says more than the typical call does. In a regression, the ratio and its
     * interval are then of total times. */
    bool stalls;
    double ratio, low, high;
    double total_ratio; /* of all the calls that were timed */
    /* Not 0 if it was kept from passing by these, in which the candidate was far slower. */
    size_t slow_pair_count;
} gate_decision;

typedef struct {
    workload_record workload;
    gate_decision decision;
    size_t pair_count;
    double baseline_seconds, candidate_seconds;
    double margin; /* in percent, with whatever the policy file allows */
    /* Each is its own, or NULL. */
    char *message;   /* why it has no ratio, or no verdict */
    char *allowance; /* what the policy file allows it, and why */
    char *growth;    /* what a model blames for a regression, with a newline before each line */
    timing_doubts doubts;
    bool was_run;        /* the candidate came back from a call of it */
    bool is_new_claim;   /* skipped, since the baseline does not claim it */
    bool is_inexcusable; /* an error that is no known failure, whatever the policy says */
    bool ended_the_gate; /* a regression after which the other rows were not waited for */
    bool is_glaring;     /* and so slow that no option would have made the gate wait */
} gate_row;

typedef struct {
    const run_context *context;
    const implementation_record *baseline, *candidate;
    double margin; /* in percent */
    double confidence;
    gate_row *rows;
    size_t count;
    bool is_idle_shard; /* what there is to compare lies in other shards */
} gate_results;

const char *gate_verdict_name(gate_verdict value);
/* Each appends a row: one that is yet to be decided, or an error, which takes over the message. */
gate_row *gate_open_row(gate_results *results, workload_record workload);
gate_row *gate_add_error(gate_results *results, const char *name, const char *dtype, char *message);
/* Inconclusive because the baseline died, which no option turns into a pass. */
static inline bool has_lost_baseline(const gate_row *row) {
    return row->decision.verdict == GATE_INCONCLUSIVE && row->message;
}
/* The worst of the rows', and no better than inconclusive if the gate ended early. */
gate_verdict gate_results_verdict(const gate_results *results);
/* Removes the rows that are inconclusive for want of pairs, and returns how many there were. */
size_t gate_drop_undecided(gate_results *results);
/* Leaves it without rows. */
void gate_results_free(gate_results *results);

/* A file_writer, of a gate_results. */
void gate_write_json(FILE *stream, const void *content);
/* Adds the rows as a suite for check_write_junit(). An inconclusive one has the status given. */
void gate_add_tests(const gate_results *results, verdict inconclusive, check_results *tests);

/* Tells of a regression when it is found. */
void gate_announce(FILE *stream, const gate_results *results, const gate_row *row);
void gate_print_table(FILE *stream, const gate_results *results);

#endif
