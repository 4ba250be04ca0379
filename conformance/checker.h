/* Takes implementations through a suite, adding rows to the results and printing as it goes. */
#ifndef CONFORMANCE_CHECKER_H
#define CONFORMANCE_CHECKER_H

#include "conformance/failures.h"
#include "conformance/policy.h"
#include "reports/check_results.h"

typedef struct {
    const case_suite *suite;
    bool strict;                /* whatever a claim names and is not run is a failure */
    const char *failure_folder; /* NULL: failures are not shrunk and saved */
    int32_t repeat_count;       /* 0: as each case has it */
    int32_t job_count;          /* 0: as many as suit the implementation */
    size_t max_bytes;           /* for all the jobs together */
    bool fails_fast;            /* the first failure is the last result */
    bool shows_coverage;
    team_policy *policy;
    rerun_settings rerun;
    check_results *results;
} checker;

static inline bool check_has_stopped(const checker *run) {
    return run->results->is_cut_short;
}

/* The cases that reach no kernel. */
void check_core(const checker *run);

/* The others, under the rules for claims (docs/guides/checking.md). Takes an implementation that
 * has been started, and stops it. Returns false only if a case cannot be built. */
bool check_implementation(const checker *run, implementation *impl, char *message);

#endif
