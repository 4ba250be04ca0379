/* Says what is wrong with an output in terms that lead to the mistake. */
#include "harness/reference/judge.h"

#include "core/operators.h"
#include "harness/shared_tensor.h"

#include <inttypes.h>
#include <math.h>
#include <sys/param.h>

typedef struct {
    int64_t first, last;
} row_span;

static void widen_span(void *context, const term_run *runs, int count) {
    row_span *span = context;
    if (span->first < 0)
        span->first = runs->first;
    span->last = runs[count - 1].end - 1;
}

static void append_segment(const segsum_request *request, const segsum_tensor *output,
                           const mismatch *found, char *message) {
    const segment_map map = map_segments(request, output);
    const int64_t segment = found->element / map.width, count = found->expected.term_count;
    char terms[48] = "is empty";
    if (count > 0)
        snprintf(terms, sizeof terms, "has %" PRId64 " term%s", count, count == 1 ? "" : "s");

    if (map.kind == BY_SPLITS) {
        message_append(message, " (%s %" PRId64 " %s: splits %" PRId64 "..%" PRId64 ")",
                       map.gather ? "bag" : "segment", segment, terms,
                       integer_at(&request->indices, segment),
                       integer_at(&request->indices, segment + 1));
        return;
    }
    message_append(message, " (segment %" PRId64 " %s", segment, terms);
    row_span span = {-1, -1};
    visit_runs(&map, segment, segment + 1, widen_span, &span);
    if (count > 0 && map.kind == BY_AXES)
        message_append(message, ", from values%s",
                       format_coordinates(&request->values,
                                          span.first * map.width + found->element % map.width)
                           .text);
    else if (count > 0)
        message_append(message, ", in rows %" PRId64 " to %" PRId64, span.first, span.last);
    message_append(message, ")");
}

static void append_expected(segsum_dtype dtype, segsum_reduction reduction, const mismatch *found,
                            char *message) {
    const reference_sum *expected = &found->expected;
    /* A half's sum is shown as its accumulator holds it. */
    const int precision = MAX(dtype_of(dtype)->precision, FLT_MANT_DIG);
    if (!dtype_is_float(dtype))
        message_append(message, "; expected %" PRId64, expected->integer);
    else if (expected->special != 0)
        message_append(message, "; expected %g",
                       isnan(expected->special) ? NAN : expected->special);
    else
        message_append(message, "; expected %.*Lg", 2 + (int)ceil(precision * log10(2)),
                       expected->sum);
    if (expected->special == 0 && fabsl(expected->sum) > dtype_of(dtype)->largest &&
        dtype_is_float(dtype))
        message_append(message, ", which overflows to %s", expected->sum > 0 ? "inf" : "-inf");
    else if (expected->special == 0 && expected->term_count > 0 && !is_extreme(reduction))
        message_append(message, ", allowed error %.3Lg", found->allowed);
}

bool holds_poison(const segsum_tensor *output, int64_t element, int poison) {
    const size_t size = dtype_size(output->dtype);
    const uint8_t *bytes = (const uint8_t *)output->data + element * size;
    for (size_t i = 0; i < size; i++)
        if (bytes[i] != poison)
            return false;
    return true;
}

void explain_mismatch(const segsum_request *request, const segsum_tensor *output,
                      const mismatch *found, int poison, char *message) {
    const bool is_poison = holds_poison(output, found->element, poison);
    /* All ones is also -1, and a NaN that arithmetic hands on: the kernel may have written it. */
    const bool untouched = is_poison && poison != UINT8_MAX;

    snprintf(message, SEGSUM_MESSAGE_SIZE, "output%s %s%s",
             format_coordinates(output, found->element).text,
             untouched ? "was never written" : "is ",
             untouched ? "" : format_element(output, found->element).text);
    append_segment(request, output, found, message);
    append_expected(output->dtype, request->reduction, found, message);
    if (is_poison && !untouched && dtype_is_float(output->dtype))
        message_append(message, "; that is the poison which the buffers held");
    if (found->count > 1)
        message_append(message, "; %" PRId64 " of %" PRId64 " elements are wrong", found->count,
                       tensor_count(output));
}
