/* The right kernel's steps for halves, means, extremes and bags. A double holds every number of
 * the dtypes that they take, so one version serves them all. */
#include "variant.h"

#include <float.h>
#include <math.h>
#include <segsum/sdk/half.h>

double number_in(const operands *call, const void *numbers, int64_t i) {
    switch (call->dtype) {
    case SEGSUM_INT32:
        return ((const int32_t *)numbers)[i];
    case SEGSUM_FLOAT16:
        return segsum_widen_float16(((const segsum_float16 *)numbers)[i]);
    case SEGSUM_BFLOAT16:
        return segsum_widen_bfloat16(((const segsum_bfloat16 *)numbers)[i]);
    default:
        return ((const float *)numbers)[i];
    }
}

/* An infinity becomes an integer's extreme. */
static void store_number(const operands *call, void *numbers, int64_t i, double number) {
    if (call->dtype == SEGSUM_INT32)
        ((int32_t *)numbers)[i] = (int32_t)fmin(fmax(number, INT32_MIN), INT32_MAX);
    else if (call->dtype == SEGSUM_FLOAT16)
        ((segsum_float16 *)numbers)[i] = segsum_narrow_float16((float)number);
    else if (call->dtype == SEGSUM_BFLOAT16)
        ((segsum_bfloat16 *)numbers)[i] = segsum_narrow_bfloat16((float)number);
    else
        ((float *)numbers)[i] = (float)number;
}

double right_round(const operands *call, double result) {
    union {
        int32_t integer;
        float single;
        segsum_float16 float16;
        segsum_bfloat16 bfloat16;
    } stored;
    store_number(call, &stored, 0, result);
    return number_in(call, &stored, 0);
}

bool right_gather_is_valid(const operands *call) {
    for (int64_t term = 0; term < call->term_count; term++)
        if (call->gather[term] < 0 || call->gather[term] >= call->row_count)
            return false;
    return true;
}

double right_read_term(const operands *call, int64_t term, int64_t column) {
    const int64_t row = call->gather ? call->gather[term] : term;
    const double weight = call->weights ? number_in(call, call->weights, term) : 1;
    return weight * number_in(call, call->values, row * call->width + column);
}

double right_identity(const operands *call) {
    return call->reduction == SEGSUM_MAX ? -INFINITY : call->reduction == SEGSUM_MIN ? INFINITY : 0;
}

double right_combine(const operands *call, double total, double term) {
    if (call->reduction == SEGSUM_MAX)
        return isnan(total) || total > term ? total : term;
    if (call->reduction == SEGSUM_MIN)
        return isnan(total) || total < term ? total : term;
    return total + term;
}

double right_fold(const operands *call, int64_t column, int64_t begin, int64_t end) {
    double total = steps.identity(call);
    for (int64_t term = begin; term < end; term++)
        total = steps.combine(call, total, steps.read_term(call, term, column));
    return total;
}

double right_mean(const operands *call, int64_t column, int64_t begin, int64_t end) {
    return steps.fold(call, column, begin, end) / (double)(end - begin);
}

double right_if_empty(const operands *call) {
    if (call->empty == SEGSUM_EMPTY_IDENTITY)
        return call->reduction == SEGSUM_MEAN ? NAN : right_identity(call);
    if (call->empty == SEGSUM_EMPTY_ZERO || call->reduction == SEGSUM_MEAN)
        return 0;
    const double largest = call->dtype == SEGSUM_FLOAT16    ? 0x1.ffcp15
                           : call->dtype == SEGSUM_BFLOAT16 ? 0x1.fep127
                                                            : FLT_MAX;
    return copysign(largest, right_identity(call));
}

void reduce_column(const operands *call, int64_t element, int64_t begin, int64_t end) {
    const int64_t column = element % call->width;
    const double result = begin == end                     ? steps.if_empty(call)
                          : call->reduction == SEGSUM_MEAN ? steps.mean(call, column, begin, end)
                                                           : steps.fold(call, column, begin, end);
    store_number(call, call->output, element, steps.round(call, result));
}
