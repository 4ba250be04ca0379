/* One case on one implementation: each call lays another trap (docs/guides/checking.md). */
#ifndef CONFORMANCE_TRIAL_H
#define CONFORMANCE_TRIAL_H

#include "harness/implementation.h"

/* The calls that can follow the first. */
enum {
    CALL_WITH_OTHER_POISON = 1 << 0,
    CALL_AT_FRONT = 1 << 1,
    CALL_UNALIGNED = 1 << 2,
    CALL_WITH_NEW_VALUES = 1 << 3,
    CALL_WITH_NEW_INDICES = 1 << 4,
    CALL_WITH_SINGLE_CHANGES = 1 << 5,
    CALL_WITH_BAD_INDEX = 1 << 6,
    USUAL_CALLS = (1 << 7) - 1,
    CALL_WITH_BAD_INDEX_AT_SEAMS = 1 << 7,
    CALL_WITH_PATTERNS = 1 << 8, /* a dozen or so: see patterns.h */
    NO_FURTHER_CALL = 1 << 9,
};

/* All zero, the case's size decides. */
typedef struct {
    uint32_t calls;
    int32_t repeat_count;  /* further calls of the same inputs; of changing ones too, if small */
    double repeat_seconds; /* that those may take, so that a slow plugin gets fewer */
    bool starts_exact; /* the first call too gets values that must sum exactly, which are quick to
                          judge */
    bool interrupts_threads; /* see load_request */
    bool unaligns_each;      /* further calls, with one buffer unaligned and the others aligned */
    size_t max_workspace;    /* a plugin that asks for more is out of memory; 0: no limit */
} trial_rules;

typedef struct {
    verdict outcome;
    char message[SEGSUM_MESSAGE_SIZE]; /* empty for a pass */
    call_plan plan;
    bool has_valid_indices, was_sent_bad_index, ran_out_of_memory;
    bool is_unclaimed;    /* it was skipped because the claims do not cover it */
    size_t touched_bytes; /* by the worker, in a case with a hollow table */
    double call_seconds;  /* of the fastest call that succeeded; INFINITY if none did */
    /* On a simulator: see segsum_simulation. The share is of the calls that succeeded. */
    double budget_share;
    bool is_stalled;
    segsum_dtype index_dtypes; /* that the plugin was sent, whatever the case has */
    int64_t longest_segment;   /* in terms, if the attempt was asked to measure it */
    uint32_t judged;           /* see base/judged.h */
} trial_result;

/* Whether the problem would be run, and not skipped. */
bool trial_is_claimed(const claim_list *claims, const sum_problem *problem);
/* Whether those terms let such indices be sent. If not, the result says why. */
bool trial_may_send(const segsum_claim *terms, bool has_valid_indices, trial_result *result);

/* Takes a problem that reaches a kernel, and overwrites its elements. */
void trial_run(implementation *impl, sum_problem *problem, trial_rules rules, trial_result *result);

/* If the rules of a failed trial ask for patterns, this leaves the one that fails in the problem's
 * inputs, where it can be shrunk and saved. Returns the rules under which the problem now fails. */
trial_rules trial_keep_failing_pattern(implementation *impl, sum_problem *problem,
                                       trial_rules rules);

#endif
