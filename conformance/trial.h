/* One case on one implementation: several calls, each laying another trap (docs/checking.md). */
#ifndef CONFORMANCE_TRIAL_H
#define CONFORMANCE_TRIAL_H

#include "harness/implementation.h"

/* Takes a problem that reaches a kernel, and overwrites its elements. The message is empty for a
 * pass. */
verdict trial_run(implementation *impl, sum_problem *problem, char *message);

#endif
