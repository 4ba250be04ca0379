/* Mistakes in how the right numbers are added. */
#include "variant.h"

#include <float.h>
#include <math.h>

/* A fair kernel if it claimed any order. It claims bounded, and 2^24 + 1 is 2^24 in a float. */
static float sum_in_one_float(const float *values, int64_t count) {
    float total = 0;
    for (int64_t i = 0; i < count; i++)
        total += values[i];
    return total;
}
const variant stalls_in_float32 = {.sum = sum_in_one_float};

/* Kahan's cure for the stall: once the total is infinite, its correction is inf - inf. */
static float sum_with_kahan(const float *values, int64_t count) {
    float total = 0, excess = 0;
    for (int64_t i = 0; i < count; i++) {
        const float term = values[i] - excess, next = total + term;
        excess = (next - total) - term;
        total = next;
    }
    return total;
}
const variant turns_infinity_into_nan = {.sum = sum_with_kahan};

/* Each row is the difference of two running sums, so it inherits the size of all before it. */
static void store_difference(const operands *call, int64_t segment, int64_t begin, int64_t end) {
    static double running;
    const double before = running = segment == 0 ? 0 : running;
    for (int64_t row = begin; row < end; row++)
        running += call->values[row];
    call->output[segment] = (float)(running - before);
}
const variant subtracts_prefix_sums = {.store_segment = store_difference};

/* A product with a vector of ones, on a matrix unit that keeps 11 bits of each input. */
static float sum_on_matrix_unit(const float *values, int64_t count) {
    double total = 0;
    for (int64_t i = 0; i < count; i++) {
        int exponent;
        const float fraction = frexpf(values[i], &exponent);
        total += ldexpf(rintf(fraction * 2048) / 2048, exponent);
    }
    return (float)total;
}
const variant rounds_its_inputs = {.sum = sum_on_matrix_unit};

/* What fast-math flags do. It would be allowed with SEGSUM_FLUSHES_SUBNORMALS in the claim. */
static float sum_and_flush(const float *values, int64_t count) {
    const float total = right_sum(values, count);
    return fabsf(total) < FLT_MIN ? 0 : total;
}
const variant flushes_subnormals = {.sum = sum_and_flush};

/* One accumulator type for every dtype. A double holds 53 bits. */
static void store_through_double(const operands *call, int64_t segment, int64_t begin,
                                 int64_t end) {
    const int64_t *values = (const int64_t *)call->values;
    double total = 0;
    for (int64_t row = begin; row < end; row++)
        total += (double)values[row];
    ((int64_t *)call->output)[segment] = llrint(total);
}
const variant sums_int64_in_double = {.store_segment = store_through_double, .dtype = SEGSUM_INT64};

/* A wide total, narrowed by a saturating instruction. The contract says wrap. */
static void store_saturated(const operands *call, int64_t segment, int64_t begin, int64_t end) {
    const int32_t *values = (const int32_t *)call->values;
    int64_t total = 0;
    for (int64_t row = begin; row < end; row++)
        total += values[row];
    ((int32_t *)call->output)[segment] = (int32_t)MIN(MAX(total, INT32_MIN), INT32_MAX);
}
const variant saturates_int32 = {.store_segment = store_saturated, .dtype = SEGSUM_INT32};
