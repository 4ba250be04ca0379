/* Turns what became of each case into a row of the results, by the rules for claims, --strict and
 * the policy, and prints the failures as they come. */
#ifndef CONFORMANCE_RECORDER_H
#define CONFORMANCE_RECORDER_H

#include "conformance/checker.h"
#include "conformance/chosen_case.h"
#include "conformance/coverage.h"

/* Of one kernel, reduction and dtype that a claim names. */
typedef struct {
    bool is_selected, was_tried;
    char *obstacle; /* why its first case was not tried */
} claim_progress;

/* For one implementation. Starts zero, but for the first two members. */
typedef struct {
    const checker *run;
    const claim_list *claims;
    claim_progress progress[FLAVOUR_PLACE_COUNT];
    coverage tried;
    check_results left_out; /* only for the summary: those of them that a claim names */
    size_t unnamed_count;
    /* Apart, so that under --strict the cases that did not run hide no wrong answer. */
    size_t failure_count, strict_failure_count;
} case_recorder;

void record_core_case(const checker *run, const implementation_record *core,
                      const suite_case *vetted);

/* It may use the implementation's worker, to shrink a failure. */
void record_case(case_recorder *recorder, implementation *impl, suite_case *tried,
                 case_standing standing, trial_result *result, double seconds);

/* A failure that is no case's, such as a crash on closing. */
void record_other_failure(const checker *run, const implementation *impl, const char *name,
                          verdict outcome, const char *message);

/* A failure for each kernel, reduction and dtype that is claimed and selected, and never ran. */
void record_untried_claims(case_recorder *recorder, const implementation *impl);

void recorder_print_summary(const case_recorder *recorder, const implementation *impl);
void recorder_free(case_recorder *recorder);

#endif
