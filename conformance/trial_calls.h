/* A trial under way, and the calls that it is made of. Each returns whether the trial goes on; if
 * not, the reply says why. */
#ifndef CONFORMANCE_TRIAL_CALLS_H
#define CONFORMANCE_TRIAL_CALLS_H

#include "base/random.h"
#include "conformance/trial.h"

/* The workspace has a byte of its own, so that a copy of it is not taken for an unwritten output.
 */
static const call_filling first_poison = {FIRST_POISON, FIRST_POISON + 1},
                          second_poison = {SECOND_POISON, SECOND_POISON},
                          zeroed_workspace = {FIRST_POISON, 0},
                          kept_workspace = {FIRST_POISON, LEAVE_AS_IT_IS};

typedef struct {
    implementation *impl;
    sum_problem *problem;
    trial_rules rules;
    trial_result *result;
    segsum_request request;
    const call_plan *plan;
    const plan_step *step; /* the first, and the only one if there are indices */
    segsum_claim terms;
    bool is_small, is_long, has_exact_values;
    random_stream random;
    shared_tensor output;
    void *right_output;  /* the last that was judged right */
    bool inputs_are_new; /* since then */
    placement first_placement;
    load_request loaded;
    bool is_displaced; /* the worker has loaded another call since */
    worker_reply reply;
} trial;

static inline bool note_outcome(trial *t, verdict outcome) {
    t->result->outcome = outcome;
    return outcome == VERDICT_PASS;
}

/* `aligned_roles` is as in a load_request. */
bool load_aligning(trial *t, placement where, uint32_t aligned_roles);

static inline bool load(trial *t, placement where) {
    return load_aligning(t, where, 0);
}

/* The second is only for the inputs of the call before. */
typedef enum { ANY_RIGHT_ANSWER, THE_SAME_BITS } demand;

/* `occasion`, if not NULL, is what sets this call apart from the first. */
bool call_and_judge(trial *t, call_filling filling, demand wanted, const char *occasion);
bool call_and_expect_refusal(trial *t);

#endif
