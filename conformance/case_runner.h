/* Runs a suite's cases on one implementation, in as many jobs as suit it. Each job has a worker. */
#ifndef CONFORMANCE_CASE_RUNNER_H
#define CONFORMANCE_CASE_RUNNER_H

#include "conformance/attempt.h"
#include "conformance/recorder.h"

/* One implementation's way through the suite. */
typedef struct {
    case_recorder recorder;
    case_history history;
    double start, done_work, all_work; /* for the line of progress */
} implementation_check;

/* About how long a team's cases take, in no particular unit. */
double estimate_work(const case_suite *suite, const thread_team *team);

/* The cases for one team of threads; or, with none, all the others. Then stops the worker. Returns
 * false only if a case cannot be built. */
bool run_cases(implementation_check *check, implementation *impl, const thread_team *team,
               char *message);

#endif
