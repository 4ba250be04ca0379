/* Runs a suite's cases on one implementation, in as many jobs as suit it. Each job has a worker. */
#ifndef CONFORMANCE_CASE_RUNNER_H
#define CONFORMANCE_CASE_RUNNER_H

#include "conformance/attempt.h"
#include "conformance/recorder.h"

/* One implementation's way through the suite. */
typedef struct {
    case_recorder recorder;
    case_history history;
    size_t done_count; /* of the suite's cases */
    double start;
} implementation_check;

/* The cases for one team of threads; or, with none, all the others. Then stops the worker. Returns
 * false only if a case cannot be built. */
bool run_cases(implementation_check *check, implementation *impl, const thread_team *team,
               char *message);

#endif
