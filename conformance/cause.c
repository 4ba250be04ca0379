#include "conformance/cause.h"

#include "core/operators.h"
#include "harness/reference/exact_values.h"

#include <math.h>
#include <string.h>

typedef enum { NO_ANSWER, RIGHT, WRONG_AS_BEFORE, WRONG_OTHERWISE } answer;

static uint64_t bits_of_element(const wrong_call *wrong) {
    const size_t size = dtype_size(wrong->output->dtype);
    uint64_t bits = 0;
    memcpy(&bits, (const char *)wrong->output->data + wrong->found->element * size, size);
    return bits;
}

static answer call_again(const wrong_call *wrong, uint64_t wrong_bits, call_filling filling) {
    worker_reply reply;
    mismatch found;
    if (!wrong->impl->worker.pid ||
        implementation_run(wrong->impl, filling, &reply) != VERDICT_PASS)
        return NO_ANSWER;
    if (judge_output(wrong->request, wrong->output, wrong->terms, &found))
        return RIGHT;
    return bits_of_element(wrong) == wrong_bits ? WRONG_AS_BEFORE : WRONG_OTHERWISE;
}

/* A race can be right by luck, but then hardly goes wrong in the very same way again. */
static bool is_cured_by(const wrong_call *wrong, uint64_t wrong_bits, call_filling cure) {
    return call_again(wrong, wrong_bits, cure) == RIGHT &&
           call_again(wrong, wrong_bits, wrong->filling) == WRONG_AS_BEFORE;
}

static const char *find_cause(const wrong_call *wrong) {
    const uint64_t bits = bits_of_element(wrong);
    const call_filling was = wrong->filling;
    const bool is_poison = holds_poison(wrong->output, wrong->found->element, was.output);
    const answer repeated = call_again(wrong, bits, was);
    if (repeated == RIGHT)
        return "the same call was right when it was made again, so look for state that is kept "
               "between calls, or for a race; a rerun of this case alone may pass";
    if (was.workspace == LEAVE_AS_IT_IS)
        return repeated == WRONG_AS_BEFORE &&
                       call_again(wrong, bits, (call_filling){was.output, SECOND_POISON}) == RIGHT
                   ? "it is right once the workspace is overwritten, so it trusts what an earlier "
                     "call left there"
                   : NULL;
    if (repeated != WRONG_AS_BEFORE)
        return NULL;
    if (is_cured_by(wrong, bits, (call_filling){was.output, 0}))
        return "it is right if the workspace starts as zeros";
    if (!is_poison && is_cured_by(wrong, bits, (call_filling){0, was.workspace}))
        return "it is right if the output starts as zeros, as when sums are added to what the "
               "output held";
    return NULL;
}

static bool is_right_under(const wrong_call *wrong, const segsum_claim *terms) {
    mismatch found;
    return judge_output(wrong->request, wrong->output, terms, &found);
}

/* Values that a kernel with those flags must get exactly right, and that hold no NaN. A lost term
 * would otherwise hide behind a wide bound, or a wrong comparison behind a NaN. */
static bool is_right_on_easy_values(const wrong_call *wrong, const segsum_claim *terms) {
    worker_reply reply;
    write_exact_values(wrong->request, wrong->output, terms->flags, 0);
    return wrong->impl->worker.pid &&
           implementation_run(wrong->impl, wrong->filling, &reply) == VERDICT_PASS &&
           is_right_under(wrong, terms);
}

/* What the output could be put down to, going by its numbers alone. */
typedef struct {
    segsum_empty other_empty;
    uint32_t missing_flag;
} suspicion;

static segsum_empty find_other_empty(const wrong_call *wrong) {
    segsum_request open = *wrong->request;
    open.empty = 0;
    segsum_claim terms = *wrong->terms;
    mismatch found;
    /* `zero` first: a mean gives 0 under `finite` too. */
    for (terms.empties = SEGSUM_EMPTY_ZERO; terms.empties && takes_empty(open.op);
         terms.empties >>= 1)
        if (judge_output(&open, wrong->output, &terms, &found))
            return terms.empties;
    return 0;
}

static suspicion suspect_claim(const wrong_call *wrong) {
    const reference_sum *expected = &wrong->found->expected;
    segsum_claim narrow = *wrong->terms;
    narrow.flags |= SEGSUM_NARROW_ACCUMULATOR;
    const segsum_empty other_empty = find_other_empty(wrong);
    if (other_empty)
        return (suspicion){other_empty};
    if (is_extreme(wrong->request->reduction))
        return (suspicion){.missing_flag = isnan(expected->special) ? SEGSUM_NEEDS_NO_NAN : 0};
    const bool may_be_narrow =
        dtype_is_half(wrong->output->dtype) && is_right_under(wrong, &narrow);
    return (suspicion){.missing_flag = may_be_narrow ? SEGSUM_NARROW_ACCUMULATOR : 0};
}

static void append_claim(const wrong_call *wrong, suspicion suspected, char *message) {
    static const char *const constants[] = {[SEGSUM_EMPTY_IDENTITY] = "SEGSUM_EMPTY_IDENTITY",
                                            [SEGSUM_EMPTY_FINITE] = "SEGSUM_EMPTY_FINITE",
                                            [SEGSUM_EMPTY_ZERO] = "SEGSUM_EMPTY_ZERO"};
    if (suspected.other_empty)
        message_append(message,
                       "; it was asked for the convention \"%s\" and gave \"%s\": if it always "
                       "does, claim only that in `empties` (%s)",
                       segsum_empty_name(wrong->terms->empties & -wrong->terms->empties),
                       segsum_empty_name(suspected.other_empty), constants[suspected.other_empty]);
    segsum_claim terms = *wrong->terms;
    terms.flags |= suspected.missing_flag;
    if (!suspected.missing_flag || !is_right_on_easy_values(wrong, &terms))
        return;
    message_append(message, "%s",
                   suspected.missing_flag == SEGSUM_NEEDS_NO_NAN
                       ? "; it is right without NaN: let a NaN win, or claim needs_no_nan "
                         "(SEGSUM_NEEDS_NO_NAN)"
                       : "; adding in half precision could give this: add in float32 and round "
                         "once, to the nearest, or claim narrow_accumulator "
                         "(SEGSUM_NARROW_ACCUMULATOR)");
}

void append_cause(const wrong_call *wrong, char *message) {
    const suspicion suspected = suspect_claim(wrong);
    const char *cause = find_cause(wrong);
    if (cause)
        message_append(message, "; %s", cause);
    else
        append_claim(wrong, suspected, message);
}
