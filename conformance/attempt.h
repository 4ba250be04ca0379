/* One case of a suite on one implementation: whether it is run at all, under which rules, and
 * whether what went wrong is held against the plugin. */
#ifndef CONFORMANCE_ATTEMPT_H
#define CONFORMANCE_ATTEMPT_H

#include "conformance/pace.h"
#include "conformance/suite.h"

/* What is learnt of an implementation, case by case. Starts zero, but for the claims. */
typedef struct {
    const claim_list *claims;
    pace speed;
    bool fills_tables; /* its bags spend memory or time on rows that no index names */
} case_history;

/* `repeat_count` is --repeat, or 0. */
trial_rules rules_for(const case_suite *suite, const suite_case *chosen, int32_t repeat_count);

typedef struct {
    implementation *impl;
    const case_suite *suite;
    suite_case *chosen;
    trial_rules rules;
    case_history *history; /* only read, while other cases run */
    size_t shared_bytes;   /* the most that it may have while other cases run; 0: it runs alone */
    bool measures_segments;
} case_attempt;

typedef enum {
    ATTEMPT_MADE,
    ATTEMPT_PUT_OFF,  /* it cannot be built, as `message` says; or it has to run alone */
    ATTEMPT_IN_DOUBT, /* it ran short of time or memory, perhaps because of the other cases */
} attempt_ending;

/* Only an attempt that is made has a result. */
attempt_ending attempt_case(const case_attempt *attempt, trial_result *result, char *message);

/* Takes the results in the order of their cases. `crowded` is the case as the suite has it, if it
 * ran beside others, and otherwise NULL. */
void history_note(case_history *history, const suite_case *chosen, const trial_result *result,
                  const suite_case *crowded);

#endif
