/* The bits of a 16-bit float, from the facts of its dtype. The reference relies on these, so they
 * share nothing with the conversions that the SDK gives to kernels. */
#ifndef CORE_HALVES_H
#define CORE_HALVES_H

#include "base/wide_vectors.h"
#include "core/dtypes.h"

#include <string.h>

enum { HALF_SIGN = 0x8000, DOUBLE_FRACTION_BITS = DBL_MANT_DIG - 1, DOUBLE_BIAS = DBL_MAX_EXP - 1 };

/* These two take any number. Those below are short cuts for normal ones, which are most. */
double any_half_value(const dtype_facts *dtype, uint16_t bits);
uint16_t any_half_bits(const dtype_facts *dtype, double value);

ALWAYS_INLINE double half_value(const dtype_facts *dtype, uint16_t bits) {
    const int fraction_bits = dtype->precision - 1, size = bits & ~HALF_SIGN;
    const int field = size >> fraction_bits;
    if (field == 0 || field > 2 * dtype->exponent_bias)
        return bits == 0 ? 0 : any_half_value(dtype, bits);
    const uint64_t rebased = size + ((DOUBLE_BIAS - dtype->exponent_bias) << fraction_bits);
    const uint64_t wide =
        (uint64_t)(bits / HALF_SIGN) << 63 | rebased << (DOUBLE_FRACTION_BITS - fraction_bits);
    double value;
    memcpy(&value, &wide, sizeof value);
    return value;
}

/* The nearest, and of two the even one. */
ALWAYS_INLINE uint16_t half_bits(const dtype_facts *dtype, double value) {
    const int fraction_bits = dtype->precision - 1, spare = DOUBLE_FRACTION_BITS - fraction_bits;
    uint64_t wide;
    memcpy(&wide, &value, sizeof wide);
    const uint64_t size = wide & INT64_MAX;
    if (!(__builtin_fabs(value) >= dtype->smallest_normal &&
          __builtin_fabs(value) <= dtype->largest))
        return wide == 0 ? 0 : any_half_bits(dtype, value);
    const uint64_t rounded =
        (size + (UINT64_C(1) << (spare - 1)) - 1 + (size >> spare & 1)) >> spare;
    return (uint16_t)((wide >> 63) * HALF_SIGN + rounded -
                      ((DOUBLE_BIAS - dtype->exponent_bias) << fraction_bits));
}

#endif
