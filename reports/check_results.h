/* The verdicts of a conformance run, and their writers. */
#ifndef REPORTS_CHECK_RESULTS_H
#define REPORTS_CHECK_RESULTS_H

#include "reports/run_context.h"
#include "reports/verdict.h"

/* Owns its case's name, its message and its rerun command, which may be NULL. */
typedef struct {
    const implementation_record *impl;
    char *case_name;
    const char *dtype;
    const char *const *tags; /* ends in NULL */
    int64_t size;            /* of the values, in elements */
    bool is_sized;           /* one of several sizes, which its name must tell apart */
    bool has_remarks;        /* its message is worth reading though it passed */
    bool is_shown;           /* a failure that the console has had */
    bool was_sent_int32_indices;
    uint32_t judged; /* see base/judged.h */
    verdict status;
    const char *known_reason; /* of a failure that a policy has made a skip */
    double seconds;
    char *message, *rerun;
} check_row;

/* An implementation's rows are adjacent. */
typedef struct {
    const run_context *context;
    check_row *rows;
    size_t count;
    bool is_cut_short; /* by --fail-fast */
} check_results;

typedef struct {
    size_t of[VERDICT_COUNT], failed, total;
    size_t known; /* failures, among the skips */
    size_t shown; /* of the failures */
} tally;

/* Of the rows of `impl` that have `tag`; NULL for either means any. */
tally check_results_tally(const check_results *results, const implementation_record *impl,
                          const char *tag);
/* Where the rows of the implementation at row `first` end. */
size_t check_results_next(const check_results *results, size_t first);
/* Takes the row whole, so that a run that ends early never finds half of one. */
check_row *check_results_add(check_results *results, check_row row);
void check_results_free(check_results *results);

/* Both are file_writers, of a check_results. */
void check_write_json(FILE *stream, const void *content);
void check_write_junit(FILE *stream, const void *content);

void check_print_failure(FILE *stream, const check_row *row);
/* More about the failure that was printed last. */
void check_print_detail(FILE *stream, const char *text);
/* For when no file has recorded them: the failures that have not been shown yet. */
void check_print_other_failures(FILE *stream, const check_results *results);
/* One line for the implementation, skips first, and one for each reason for a skip: the commonest
 * few, unless `in_full`. For an adapted function it also says what was judged. */
void check_print_summary(FILE *stream, const check_results *results,
                         const implementation_record *impl, bool in_full);
/* Likewise a line for each reason among those rows, and one for the cases that no claim names. */
void check_print_left_out(FILE *stream, const check_results *left_out,
                          const implementation_record *impl, size_t unnamed_count, bool in_full);
/* For a run that ended early: one line. */
void check_print_incomplete(FILE *stream, const check_results *results);
/* For --coverage: tags down, implementations across. */
void check_print_matrix(FILE *stream, const check_results *results);

#endif
