#include "core/halves.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

/* ldexp() would take most of the time that a large case does. */
static double power_of_two(int exponent) {
    const uint64_t bits = (uint64_t)(exponent + DOUBLE_BIAS) << DOUBLE_FRACTION_BITS;
    double power;
    memcpy(&power, &bits, sizeof power);
    return power;
}

static int exponent_of(double magnitude) {
    uint64_t bits;
    memcpy(&bits, &magnitude, sizeof bits);
    return (int)(bits >> DOUBLE_FRACTION_BITS) - DOUBLE_BIAS;
}

double any_half_value(const dtype_facts *dtype, uint16_t bits) {
    const int fraction_bits = dtype->precision - 1, field = (bits & ~HALF_SIGN) >> fraction_bits;
    const int fraction = bits & ((1 << fraction_bits) - 1), sign = 1 - 2 * (bits / HALF_SIGN);
    if (field == 2 * dtype->exponent_bias + 1)
        return copysign(fraction ? NAN : INFINITY, sign);
    const int units = field ? fraction + (1 << fraction_bits) : fraction;
    return units * (sign * power_of_two(MAX(field, 1) - dtype->exponent_bias - fraction_bits));
}

uint16_t any_half_bits(const dtype_facts *dtype, double value) {
    const int fraction_bits = dtype->precision - 1, sign = signbit(value) ? HALF_SIGN : 0;
    const int infinity = (2 * dtype->exponent_bias + 1) << fraction_bits;
    if (isnan(value))
        return (uint16_t)(sign | infinity | 1 << (fraction_bits - 1));
    const int exponent = MAX(exponent_of(fabs(value)), 1 - dtype->exponent_bias);
    if (exponent > dtype->exponent_bias)
        return (uint16_t)(sign | infinity);
    /* Beside 2^52 a double holds only whole numbers, so the addition does the rounding. */
    const int units = (int)(fabs(value) * power_of_two(fraction_bits - exponent) + 0x1p52 - 0x1p52);
    /* The leading bit of `units` adds the last 1 to the field, and a carry out of it another. */
    return (uint16_t)(sign | (((exponent + dtype->exponent_bias - 1) << fraction_bits) + units));
}
