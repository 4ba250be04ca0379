/* Neighbouring elements of a float tensor, as a vector of doubles. */
#ifndef HARNESS_REFERENCE_LANES_H
#define HARNESS_REFERENCE_LANES_H

#include "base/wide_vectors.h"
#include "core/element.h"

enum { LANES = 4 };
typedef double lanes __attribute__((vector_size(LANES * sizeof(double))));
typedef int64_t lane_bits __attribute__((vector_size(sizeof(lanes))));

/* As half_value(), without a branch. A subnormal number is read as if it had a leading 1, which is
 * then taken off. */
ALWAYS_INLINE void read_half_lanes(const dtype_facts *dtype, const int16_t *from, lanes *into) {
    const int fraction_bits = dtype->precision - 1, bias = dtype->exponent_bias;
    const int64_t unit = INT64_C(1) << fraction_bits;
    const lane_bits bits = {from[0], from[1], from[2], from[3]}, size = bits & INT16_MAX;
    const lane_bits is_subnormal = size < unit, is_special = size >= (2 * bias + 1) * unit;
    const lane_bits rebased = size + (DOUBLE_BIAS - bias) * unit + (is_subnormal & unit) +
                              (is_special & (DOUBLE_BIAS - bias) * unit);
    const lanes leading = (lanes)(is_subnormal & (lane_bits)((lanes){0} + dtype->smallest_normal));
    const lanes magnitude = (lanes)(rebased << (DOUBLE_FRACTION_BITS - fraction_bits)) - leading;
    *into = (lanes)((lane_bits)magnitude | (bits & INT64_MIN));
}

/* Through a pointer, since the way to return a vector depends on the instruction set. */
ALWAYS_INLINE void read_lanes(const segsum_tensor *tensor, int64_t first, lanes *into) {
    if (dtype_is_half(tensor->dtype))
        read_half_lanes(dtype_of(tensor->dtype), (const int16_t *)tensor->data + first, into);
    else
        *into = (lanes){real_at(tensor, first), real_at(tensor, first + 1),
                        real_at(tensor, first + 2), real_at(tensor, first + 3)};
}

#endif
