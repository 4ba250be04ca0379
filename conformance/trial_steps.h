/* The order of a trial's calls, and what each is there to find. */
#ifndef CONFORMANCE_TRIAL_STEPS_H
#define CONFORMANCE_TRIAL_STEPS_H

#include "conformance/trial_calls.h"

/* Each takes a trial whose call is loaded, and returns whether it passed. */
bool try_valid_indices(trial *t);
bool try_invalid_indices(trial *t);

#endif
