#include "bench/slice.h"

#include "harness/reference/exact_values.h"
#include "harness/reference/judge.h"
#include "harness/reference/plain_sums.h"

#include <math.h>
#include <string.h>
#include <xxhash.h>

/* An output whose bits have changed more often than this will go on changing, as with atomics. */
enum { MOST_JUDGED_AT_ONCE = 2 };

static void *element_at(const segsum_tensor *tensor, int64_t position) {
    return (char *)tensor->data + (size_t)position * dtype_size(tensor->dtype);
}

static const segsum_tensor *values_of(const built_workload *built) {
    return &built->problem.inputs[INPUT_VALUES].view;
}

/* Far above ordinary sums, and as far below overflow. A float16 has no such number. */
static double spike_height(segsum_dtype dtype) {
    const dtype_facts *facts = dtype_of(dtype);
    if (facts->is_float && facts->exponent_bias < FLT_MAX_EXP - 1)
        return INFINITY;
    return ldexp(1, facts->is_float ? facts->exponent_bias / 2 : facts->precision - 2);
}

void spike_raise(value_spike *spike, const built_workload *built, random_stream *random) {
    const segsum_request request = problem_request(&built->problem);
    const segsum_tensor *values = values_of(built);
    const segment_map map = map_segments(&request, &built->output.view);
    if (count_terms(&map) == 0)
        return;
    const int64_t term = random_below(random, count_terms(&map));
    const int64_t column = random_below(random, map.width), segment = segment_of_term(&map, term);
    if (segment < 0)
        return;
    const int64_t position = row_of_term(&map, term) * map.width + column;
    *spike = (value_spike){position, segment * map.width + column, .is_raised = true};
    memcpy(&spike->original, element_at(values, position), dtype_size(values->dtype));
    const double height = (request.reduction == SEGSUM_MIN ? -1 : 1) * spike_height(values->dtype);
    if (dtype_is_float(values->dtype))
        set_real(values, position, height);
    else
        set_integer(values, position, (int64_t)height);
}

void spike_lower(value_spike *spike, const built_workload *built) {
    const segsum_tensor *values = values_of(built);
    if (spike->is_raised)
        memcpy(element_at(values, spike->position), &spike->original, dtype_size(values->dtype));
    spike->is_raised = false;
}

/* A user's own values may be as large as the spike, or not finite, and weights may cancel it. */
static bool could_hide_spike(const built_workload *built, const value_spike *spike) {
    const segsum_tensor *values = values_of(built);
    const segsum_tensor *weights = &built->problem.inputs[INPUT_WEIGHTS].view;
    for (int64_t i = 0, count = tensor_count(weights); i < count; i++)
        if (!(real_at(weights, i) > 1e-6))
            return true;
    double magnitude = 0;
    for (int64_t i = 0, count = tensor_count(values); i < count; i++)
        magnitude += i == spike->position ? 0 : fabs(number_at(values, i));
    return !(magnitude < 0.25 * spike_height(values->dtype));
}

/* The error bound of a long segment would pass nearly anything, so the judge is no use here. A
 * float's spike may have been divided, for a mean, or weighted. */
static bool shows_spike(const slice_request *slice, uint64_t witnessed, char *message) {
    const segsum_tensor *values = values_of(slice->built);
    const segsum_tensor sum = {.data = &witnessed, .dtype = values->dtype};
    const double height = spike_height(values->dtype);
    const double least = dtype_is_float(values->dtype) ? sqrt(height) : height / 2;
    if (fabs(number_at(&sum, 0)) >= least || could_hide_spike(slice->built, slice->spike))
        return true;
    const bool is_unwritten = holds_poison(&sum, 0, FIRST_POISON);
    return FAIL(
        message,
        "right after the timed calls: element %lld of the values had been changed to %s, but "
        "its result, element %lld of the output, %s%s",
        (long long)slice->spike->position, format_element(values, slice->spike->position).text,
        (long long)slice->spike->element,
        is_unwritten ? "was never written" : "is as if replayed from an earlier call: ",
        is_unwritten ? "" : format_element(&sum, 0).text);
}

static verdict judge(const built_workload *built, const implementation *impl, uint8_t poison,
                     const char *occasion, char *message) {
    const segsum_request request = problem_request(&built->problem);
    const segsum_claim terms = terms_for(impl, built);
    mismatch found;
    if (output_is_plainly_right(&request, &built->output.view, &terms, false) ||
        judge_output(&request, &built->output.view, &terms, &found))
        return VERDICT_PASS;
    explain_mismatch(&request, &built->output.view, &found, poison, message);
    fail_in(message, "%s", occasion);
    return VERDICT_FAIL;
}

/* Leaves the output in the shared tensor, with the witnesses as they were when the calls ended. */
static verdict fetch_as_witnessed(implementation *impl, const shared_tensor *output,
                                  const timed_calls *calls, worker_reply *reply) {
    if (impl->facts.has_own_memory) {
        worker_reply fetched;
        memset(output->view.data, FIRST_POISON, output->bytes);
        const verdict fetching = implementation_fetch(impl, &fetched);
        if (fetching != VERDICT_PASS) {
            *reply = fetched;
            return fetching;
        }
    }
    for (int i = 0; i < calls->witness_count; i++)
        memcpy(element_at(&output->view, calls->witnesses[i]), &reply->witnessed[i],
               dtype_size(output->view.dtype));
    return VERDICT_PASS;
}

static bool any_is_unwritten(const timed_calls *calls, segsum_dtype dtype, worker_reply *reply) {
    for (int i = 0; i < calls->witness_count; i++)
        if (holds_poison(&(segsum_tensor){.data = &reply->witnessed[i], .dtype = dtype}, 0,
                         FIRST_POISON))
            return true;
    return false;
}

/* The same bits may be right under one claim and wrong under another. */
static uint64_t digest_output(const built_workload *built, const implementation *impl) {
    const segsum_claim terms = terms_for(impl, built);
    const uint32_t promises[] = {terms.accuracy, terms.flags, terms.empties};
    return XXH3_64bits_withSeed(built->output.view.data, built->output.bytes,
                                XXH3_64bits(promises, sizeof promises));
}

static verdict verify(implementation *impl, const slice_request *slice, const timed_calls *calls,
                      output_history *history, worker_reply *reply) {
    const shared_tensor *output = &slice->built->output;
    const bool is_spiked = slice->spike->is_raised;
    if (is_spiked && !shows_spike(slice, reply->witnessed[0], reply->message))
        return VERDICT_FAIL;
    /* Judging takes many times as long as a call, so it is for bits that have not been seen. */
    const bool could_be_known = !is_spiked && history->judged_count <= MOST_JUDGED_AT_ONCE;
    if (!could_be_known && !slice->is_last && !any_is_unwritten(calls, output->view.dtype, reply))
        return VERDICT_PASS;
    const verdict fetching = fetch_as_witnessed(impl, output, calls, reply);
    if (fetching != VERDICT_PASS)
        return fetching;
    const uint64_t digest = digest_output(slice->built, impl);
    if (!is_spiked && digest == history->right_digest)
        return VERDICT_PASS;
    const verdict judging = !is_spiked && digest == *slice->right_digest
                                ? VERDICT_PASS
                                : judge(slice->built, impl, FIRST_POISON,
                                        "right after the timed calls", reply->message);
    if (judging == VERDICT_PASS && !is_spiked) {
        *history = (output_history){digest, history->judged_count + 1};
        *slice->right_digest = digest;
    }
    return judging;
}

verdict slice_time(implementation *impl, const slice_request *slice, output_history *history,
                   worker_reply *reply) {
    const int64_t element_count = tensor_count(&slice->built->output.view);
    /* Work that is left undone is most often the last. */
    timed_calls calls = {
        .count = slice->call_count,
        .cold = slice->cold,
        .witness_count = MAX_WITNESSES,
        .witnesses = {slice->spike->is_raised ? slice->spike->element : 0, element_count - 1},
        .changed_value = slice->spike->position};
    for (int i = 2; i < MAX_WITNESSES; i++)
        calls.witnesses[i] = random_below(slice->random, element_count);
    const verdict timing = implementation_time(impl, &calls, reply);
    return timing == VERDICT_PASS ? verify(impl, slice, &calls, history, reply) : timing;
}

verdict verify_exact_call(implementation *impl, const built_workload *built, uint64_t *right_digest,
                          worker_reply *reply) {
    const segsum_request request = problem_request(&built->problem);
    const verdict running = implementation_run(impl, poison_with(SECOND_POISON), reply);
    if (running != VERDICT_PASS)
        return running;
    const uint64_t digest = digest_output(built, impl);
    const segsum_claim terms = terms_for(impl, built);
    if (digest != *right_digest &&
        !output_is_plainly_right(&request, &built->output.view, &terms, true) &&
        judge(built, impl, SECOND_POISON, "with new values (small integers) in the same buffers",
              reply->message) != VERDICT_PASS)
        return VERDICT_FAIL;
    *right_digest = digest;
    return VERDICT_PASS;
}
