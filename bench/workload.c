#include "bench/workload.h"

#include "core/request.h"

#include <cjson/cJSON.h>
#include <linux/mempolicy.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Makes the problem a call of this workload, which has the same data. */
static void recast(const workload *chosen, sum_problem *problem) {
    problem->inputs[INPUT_VALUES].view.dtype = chosen->dtype;
    if (!workload_is_listed(chosen))
        problem->attrs.empty = chosen->empty;
    if (chosen->reduction == reduction_or_sum(problem->attrs.reduction))
        return;
    problem->attrs.reduction = chosen->reduction;
    problem->op = 1;
    while (operator_of(problem->op)->kernel != chosen->kernel || !takes_reduction(problem->op))
        problem->op++;
}

segsum_status workload_inputs(const workload *chosen, case_builder *build, size_t max_bytes,
                              sum_problem *made, char *message) {
    const int64_t size = chosen->record.size;
    const case_entry entry = chosen->entry
                                 ? *chosen->entry
                                 : plain_case(chosen->kernel, chosen->plain, chosen->dtype, size);
    const segsum_status status = build(&entry, size, max_bytes, made, message);
    if (!chosen->entry)
        cJSON_Delete((cJSON *)entry.json);
    if (status == SEGSUM_OK)
        recast(chosen, made);
    return status;
}

int64_t problem_size(const sum_problem *problem) {
    const segsum_tensor *values = &problem->inputs[INPUT_VALUES].view;
    return values->rank <= SEGSUM_MAX_RANK ? tensor_count(values) : 0;
}

bool workload_plan(const workload *chosen, const sum_problem *outline, call_plan *plan) {
    if (!outline->inputs[INPUT_VALUES].view.dtype)
        return false;
    sum_problem problem = *outline;
    recast(chosen, &problem);
    if (problem.inputs[INPUT_WEIGHTS].view.dtype)
        problem.inputs[INPUT_WEIGHTS].view.dtype = chosen->dtype;
    problem.max_bytes = 0;
    const segsum_request request = problem_request(&problem);
    return plan_make(&request, plan, &(segsum_error){0}) == SEGSUM_OK && plan->step_count > 0;
}

const char *workloads_spread_memory(void) {
    const unsigned long every_node = ~0UL;
    return syscall(SYS_set_mempolicy, MPOL_INTERLEAVE, &every_node, 8 * sizeof every_node) == 0
               ? "interleaved over nodes"
               : "first touched by one thread";
}

verdict workload_build(const workload *chosen, size_t max_bytes, built_workload *built,
                       char *message) {
    *built = (built_workload){0};
    const segsum_status status =
        workload_inputs(chosen, case_build, max_bytes, &built->problem, message);
    if (status != SEGSUM_OK)
        return status == SEGSUM_TOO_LARGE ? VERDICT_SKIP : VERDICT_FAIL;

    const segsum_request request = problem_request(&built->problem);
    segsum_error error;
    if (plan_make(&request, &built->plan, &error) != SEGSUM_OK ||
        request_scan_indices(&request, &error) != SEGSUM_OK) {
        snprintf(message, SEGSUM_MESSAGE_SIZE, "%s: %s", segsum_status_name(error.status),
                 error.message);
        return VERDICT_SKIP;
    }
    if (built->plan.step_count == 0) {
        snprintf(message, SEGSUM_MESSAGE_SIZE, "its output is empty, so it reaches no kernel");
        return VERDICT_SKIP;
    }
    shared_tensor_copy(&built->output, &built->plan.output);
    built->bytes = problem_bytes(&built->problem) + built->output.bytes;
    if (takes_gather(request.op))
        built->bytes += (size_t)plan_gathered_bytes(&built->plan) - tensor_bytes(&request.values);
    return VERDICT_PASS;
}

void workload_free(built_workload *built) {
    problem_free(&built->problem);
    shared_tensor_free(&built->output);
    built->bytes = 0;
}

segsum_claim terms_for(const implementation *impl, const built_workload *built) {
    segsum_claim terms = {0};
    char ignored[MESSAGE_SIZE];
    claims_cover(&impl->facts.claims, &built->plan, &terms, ignored);
    return terms;
}

bool workload_is_accepted(const workload *chosen, const built_workload *built,
                          const claim_list *claims, char *message) {
    const segsum_request request = problem_request(&built->problem);
    segsum_claim terms;
    return claims_accept(claims, &request, &built->plan, &terms, message) == SEGSUM_OK &&
           (workload_suits(chosen, &terms) || FAIL(message, "does not claim int32 indices"));
}

bool workload_is_claimed(const workload *chosen, size_t max_bytes, const claim_list *claims) {
    if (!claims_name_reduction(claims, chosen->kernel, chosen->dtype, chosen->reduction))
        return false;
    built_workload built;
    char ignored[MESSAGE_SIZE];
    const bool is_claimed = workload_build(chosen, max_bytes, &built, ignored) == VERDICT_PASS &&
                            workload_is_accepted(chosen, &built, claims, ignored);
    workload_free(&built);
    return is_claimed;
}

const char *reason_not_to_time(const implementation *impl) {
    if (impl->facts.clock >= SEGSUM_CLOCK_NONE)
        return "it has no clock, and is never timed";
    if (impl->facts.clock == SEGSUM_CLOCK_MODELLED && !impl->named)
        return "its times are modelled: name it with --impl to have them";
    return NULL;
}
