/* Skipped workloads for a console: one entry for each reason, so that they cannot bury a result. */
#ifndef REPORTS_FOLDED_SKIPS_H
#define REPORTS_FOLDED_SKIPS_H

#include "reports/workload_record.h"

typedef struct {
    char *text;
    const workload_record *first;
    size_t count;
} skip_reason;

/* Starts all zero. */
typedef struct {
    skip_reason *reasons;
    size_t reason_count, skip_count;
} folded_skips;

/* Copies the reason. */
void skips_add(folded_skips *skips, const workload_record *workload, const char *reason);
/* Prints nothing if there are none. They are among `whole_count` of what `plural` names. */
void skips_print_and_free(FILE *stream, folded_skips *skips, size_t whole_count,
                          const char *plural);

#endif
