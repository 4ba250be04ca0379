/* Mistakes in a max or a min. Most are habits that a sum forgives. */
#include "variant.h"

#include <math.h>

static double zero(const operands *call) {
    (void)call;
    return 0;
}
/* The sum's kernel with another operation in it. */
const variant starts_max_from_zero = {.identity = zero, .reductions = SEGSUM_MAX};

/* The other half of that habit. It would be right with SEGSUM_EMPTY_ZERO in the claim. */
const variant gives_zero_for_empty_max = {.if_empty = zero, .reductions = SEGSUM_MAX};

/* A total that is still -inf is taken to have had no terms. */
static double zero_if_untouched(const operands *call, double result) {
    (void)call;
    return result == -INFINITY ? 0 : result;
}
const variant takes_infinity_for_empty = {
    .round = zero_if_untouched, .reductions = SEGSUM_MAX, .empties = SEGSUM_EMPTY_ZERO};

/* Every comparison with a NaN is false, so this keeps one only if it comes last. */
static double keep_greater(const operands *call, double total, double term) {
    (void)call;
    return total > term ? total : term;
}
const variant loses_nan_by_position = {.combine = keep_greater, .reductions = SEGSUM_MAX};

/* A sum may add integers as unsigned, since the bits are the same. Their order is not. */
static double keep_greater_unsigned(const operands *call, double total, double term) {
    (void)call;
    return isinf(total) || (uint32_t)(int32_t)term > (uint32_t)(int32_t)total ? term : total;
}
const variant compares_as_unsigned = {
    .combine = keep_greater_unsigned, .dtypes = SEGSUM_INT32, .reductions = SEGSUM_MAX};

/* A min as -max(-x). The negative of the lowest integer wraps round to itself. */
static double keep_greater_negative(const operands *call, double total, double term) {
    (void)call;
    return isinf(total) || (int32_t)(int64_t)-term > (int32_t)(int64_t)-total ? term : total;
}
const variant negates_lowest_integer = {
    .combine = keep_greater_negative, .dtypes = SEGSUM_INT32, .reductions = SEGSUM_MIN};

/* The last term of a long segment is left out. Among random values it is hardly ever the max. */
static double fold_without_long_tail(const operands *call, int64_t column, int64_t begin,
                                     int64_t end) {
    return right_fold(call, column, begin, end - (end - begin > 64 * TILE));
}
const variant drops_tail_of_long_max = {.fold = fold_without_long_tail,
                                        .kernels = SEGSUM_BAG,
                                        .dtypes = SEGSUM_BFLOAT16,
                                        .reductions = SEGSUM_MAX,
                                        .max_width = 64,
                                        .max_elements = ANY};
