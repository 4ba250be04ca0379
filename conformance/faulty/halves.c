/* Mistakes in when and how a half is rounded. */
#include "variant.h"

#include <segsum/sdk/half.h>

/* A total of the values' own type. In bfloat16, 256 + 1 is 256. */
static double add_in_half(const operands *call, double total, double term) {
    return right_round(call, total + term);
}
const variant accumulates_in_half = {.combine = add_in_half, .dtypes = SEGSUM_BFLOAT16};

/* Each tile adds in float32, but hands its part on through the output, which is a half. */
static double fold_through_output(const operands *call, int64_t column, int64_t begin,
                                  int64_t end) {
    double total = 0;
    for (int64_t first = begin, stop; first < end; first = stop) {
        stop = MIN((first / TILE + 1) * TILE, end);
        total = right_round(call, total + right_fold(call, column, first, stop));
    }
    return total;
}
const variant rounds_twice = {.fold = fold_through_output, .dtypes = SEGSUM_FLOAT16};

/* A bfloat16 is the upper half of a float32, but the lower half has a say in it. */
static double keep_upper_half(const operands *call, double result) {
    (void)call;
    return segsum_float_from_bits(segsum_float_bits((float)result) >> 16 << 16);
}
const variant truncates_to_half = {.round = keep_upper_half, .dtypes = SEGSUM_BFLOAT16};

/* The sum is wide, but each product is made by a half-precision instruction. */
static double multiply_in_half(const operands *call, int64_t term, int64_t column) {
    return right_round(call, right_read_term(call, term, column));
}
const variant multiplies_in_half = {
    .read_term = multiply_in_half, .kernels = SEGSUM_BAG, .dtypes = SEGSUM_FLOAT16};
