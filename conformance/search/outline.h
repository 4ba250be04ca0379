/* What making and shrinking cases need to know about one. */
#ifndef CONFORMANCE_SEARCH_OUTLINE_H
#define CONFORMANCE_SEARCH_OUTLINE_H

#include "core/plan.h"
#include "core/request.h"
#include "harness/problem.h"

/* All zero for a problem that reaches no kernel. */
typedef struct {
    int64_t output_count;
    int64_t segment_count; /* 0 for an operator that takes axes */
    bool has_bad_index;
} problem_outline;

static inline int64_t term_count_of(const sum_problem *problem) {
    const segsum_request request = problem_request(problem);
    return request_term_count(&request);
}

static inline problem_outline outline_of(const sum_problem *problem) {
    const segsum_request request = problem_request(problem);
    call_plan plan;
    segsum_error error;
    if (plan_make(&request, &plan, &error) != SEGSUM_OK || plan.step_count == 0)
        return (problem_outline){0};
    return (problem_outline){
        .output_count = tensor_count(&plan.output),
        .segment_count = takes_axes(problem->op) ? 0 : plan.output.shape[0],
        .has_bad_index = request_scan_indices(&request, &error) != SEGSUM_OK,
    };
}

#endif
