#include "conformance/trial.h"

#include "base/pages.h"
#include "conformance/cause.h"
#include "conformance/trial_steps.h"
#include "core/request.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

/* In elements of values and output. Small cases are cheap to repeat. Long ones are there for their
 * length, and get only the calls that need it. Huge ones are not copied between guard pages. */
enum { SMALL_ELEMENTS = 1 << 12, LONG_ELEMENTS = 1 << 20, HUGE_BYTES = 256 << 20 };
enum { SMALL_REPEATS = 36 };
static const double small_repeat_seconds = 0.005;

static placement first_placement(const trial *t) {
    if (t->problem->inputs[INPUT_VALUES].is_hollow)
        return PLACE_HOLLOW;
    return problem_bytes(t->problem) + t->output.bytes > HUGE_BYTES ? PLACE_SHARED : PLACE_AT_END;
}

static void make_calls(trial *t) {
    const bool passed =
        load(t, t->first_placement) &&
        (t->result->has_valid_indices ? try_valid_indices(t) : try_invalid_indices(t));
    t->result->is_stalled = t->result->outcome == VERDICT_SKIP && t->reply.simulation.is_stalled;
    t->result->ran_out_of_memory = t->reply.status == SEGSUM_OUT_OF_MEMORY;
    if (passed && note_outcome(t, implementation_unload(t->impl, &t->reply)))
        return;
    worker_reply ignored;
    implementation_unload(t->impl, &ignored);
    char *message = memcpy(t->result->message, t->reply.message, sizeof t->reply.message);
    const size_t length = strlen(message);
    implementation_append_printed(t->impl, t->reply.message); /* before a load forgets it */
    if (!passed && t->result->has_valid_indices && !t->is_long &&
        (t->result->outcome == VERDICT_FAIL || t->result->outcome == VERDICT_CRASH))
        append_negative_id_cause(t->impl, &t->loaded, &t->terms, message);
    message_append(message, "%s", t->reply.message + length);
}

static void settle_rules(trial *t) {
    const int64_t elements =
        MAX(tensor_count(&t->request.values), t->step->gather_count * t->step->width) +
        tensor_count(&t->output.view);
    t->is_small = elements <= SMALL_ELEMENTS;
    t->is_long = elements > LONG_ELEMENTS;
    t->random = (random_stream){(uint64_t)elements};
    t->first_placement = first_placement(t);
    trial_rules *rules = &t->rules;
    if (!rules->calls)
        rules->calls = t->is_long ? CALL_WITH_OTHER_POISON | CALL_WITH_NEW_VALUES : USUAL_CALLS;
    rules->unaligns_each &= t->first_placement == PLACE_AT_END;
    if (!rules->repeat_count && t->is_small && t->result->has_valid_indices)
        rules->repeat_count = SMALL_REPEATS;
    if (rules->repeat_seconds == 0)
        rules->repeat_seconds = small_repeat_seconds;
}

bool trial_may_send(const segsum_claim *terms, bool has_valid_indices, trial_result *result) {
    result->has_valid_indices = has_valid_indices;
    result->is_unclaimed = !has_valid_indices && !(terms->flags & SEGSUM_VALIDATES_INDICES);
    return !result->is_unclaimed || FAIL(result->message, "it does not claim to validate indices");
}

static bool find_terms(const claim_list *claims, const sum_problem *problem, segsum_claim *terms,
                       trial_result *result) {
    const segsum_request request = problem_request(problem);
    segsum_error error;
    if (plan_make(&request, &result->plan, &error) != SEGSUM_OK)
        return FAIL(result->message, "%s", error.message);
    /* A hollow table has no NaN, and a search for one would fill it. */
    segsum_request searched = request;
    if (problem->inputs[INPUT_VALUES].is_hollow)
        searched.values.shape[0] = 0;
    result->is_unclaimed =
        claims_accept(claims, &searched, &result->plan, terms, result->message) != SEGSUM_OK;
    return !result->is_unclaimed &&
           trial_may_send(terms, request_scan_indices(&request, &error) == SEGSUM_OK, result);
}

bool trial_is_claimed(const claim_list *claims, const sum_problem *problem) {
    segsum_claim terms;
    trial_result result;
    return find_terms(claims, problem, &terms, &result);
}

trial_rules trial_keep_failing_pattern(implementation *impl, sum_problem *problem,
                                       trial_rules rules) {
    if (!(rules.calls & CALL_WITH_PATTERNS))
        return rules;
    trial_result ignored;
    trial_run(impl, problem, rules, &ignored);
    rules.calls = 0;
    rules.starts_exact = false;
    return rules;
}

void trial_run(implementation *impl, sum_problem *problem, trial_rules rules,
               trial_result *result) {
    *result = (trial_result){VERDICT_SKIP, .call_seconds = INFINITY};
    trial t = {impl,
               problem,
               rules,
               result,
               problem_request(problem),
               &result->plan,
               result->plan.steps,
               .inputs_are_new = true};
    if (!find_terms(&impl->facts.claims, problem, &t.terms, result))
        return;
    const segsum_tensor *output = &result->plan.output;
    shared_tensor_create_unfilled(&t.output, output->dtype, output->rank, output->shape);
    t.right_output = must(malloc(t.output.bytes));
    ask_for_huge_pages(t.right_output, t.output.bytes);
    settle_rules(&t);
    make_calls(&t);
    free(t.right_output);
    shared_tensor_free(&t.output);
}
