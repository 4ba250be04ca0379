/* Each case takes one style of values, aimed at one way of summing wrongly. Floats are put together
 * exactly from their bits, so no rounding mode or maths library has a say in them. */
#include "conformance/search/draw.h"

#include <math.h>

typedef enum {
    SMALL_WHOLE, /* every order is exact, so one lost term shows */
    SAME_SIGN,   /* rounding errors pile up; int64 sums pass 2^53 */
    ORDINARY,
    WIDE_RANGE,
    CANCELLING,
    EXTREME,    /* sums overflow or wrap */
    SUBNORMAL,  /* this and the next are for floats alone */
    NON_FINITE, /* a few among small whole numbers, where a leak to a neighbour shows */
} value_style;

static int64_t draw_small_whole(random_stream *stream) {
    const int64_t magnitude = draw_between(stream, 1, 9);
    return one_in(stream, 3) ? -magnitude : magnitude;
}

static int64_t draw_integer(random_stream *stream, value_style style, segsum_dtype dtype) {
    const int64_t largest = dtype_of(dtype)->largest_integer;
    switch (style) {
    case SMALL_WHOLE:
        return draw_small_whole(stream);
    case SAME_SIGN: /* a few bits more than a float of the same size holds */
        return random_below(stream, largest >> (2 + dtype_of(dtype)->precision / 10));
    case ORDINARY:
        return draw_between(stream, -100000, 100000);
    case EXTREME: {
        const int64_t value = largest - random_below(stream, 3);
        return one_in(stream, 2) ? value : -value - 1;
    }
    default:
        return (int64_t)random_next(stream);
    }
}

/* Exponents are as stored: 0 is subnormal, and the bias stands for [1, 2). */
static double draw_float(random_stream *stream, segsum_dtype dtype, int64_t least_exponent,
                         int64_t most_exponent) {
    const dtype_facts *facts = dtype_of(dtype);
    const int exponent = (int)draw_between(stream, least_exponent, most_exponent);
    const int fraction_bits = facts->precision - 1;
    const uint64_t noise = random_next(stream), leading_bit = exponent > 0;
    const uint64_t significand = leading_bit << fraction_bits | noise >> (64 - fraction_bits);
    const double magnitude =
        ldexp((double)significand, MAX(exponent, 1) - facts->exponent_bias - fraction_bits);
    return noise & 1 ? -magnitude : magnitude;
}

static double draw_real(random_stream *stream, value_style style, segsum_dtype dtype) {
    const int64_t bias = dtype_of(dtype)->exponent_bias, reach = MIN(30, bias * 2 / 3);
    switch (style) {
    case SAME_SIGN:
        return fabs(draw_float(stream, dtype, bias - 1, bias));
    case ORDINARY:
        return draw_float(stream, dtype, bias - 4, bias + 3);
    case WIDE_RANGE:
    case CANCELLING:
        return draw_float(stream, dtype, bias - reach, bias + reach);
    case EXTREME: /* most are far enough below overflow for short sums to stay finite */
        return draw_float(stream, dtype, 2 * bias - 12, 2 * bias);
    case SUBNORMAL:
        return draw_float(stream, dtype, 0, one_in(stream, 8) ? 1 : 0);
    default:
        return (double)draw_small_whole(stream);
    }
}

static void draw_reals(random_stream *stream, value_style style, const segsum_tensor *values) {
    const int64_t count = tensor_count(values), width = count / MAX(values->shape[0], 1);
    for (int64_t i = 0; i < count; i++) {
        const bool cancels = style == CANCELLING && i / width % 2 == 1 && !one_in(stream, 8);
        set_real(values, i,
                 cancels ? -real_at(values, i - width) : draw_real(stream, style, values->dtype));
    }
    if (style != NON_FINITE || count == 0)
        return;
    static const double specials[] = {NAN, INFINITY, -INFINITY, -0.0};
    for (int64_t left = draw_size(stream, count / 16 + 2); left > 0; left--) {
        const int64_t position = draw_position(stream, count);
        set_real(values, position, DRAW_FROM(stream, specials));
    }
}

void draw_values(random_stream *stream, const segsum_tensor *values) {
    static const value_style integer_styles[] = {SMALL_WHOLE, SAME_SIGN, ORDINARY, WIDE_RANGE,
                                                 EXTREME};
    static const value_style real_styles[] = {SMALL_WHOLE, SMALL_WHOLE, SAME_SIGN, ORDINARY,
                                              WIDE_RANGE,  CANCELLING,  EXTREME,   SUBNORMAL,
                                              NON_FINITE,  NON_FINITE};
    if (dtype_is_float(values->dtype)) {
        draw_reals(stream, DRAW_FROM(stream, real_styles), values);
        return;
    }
    const value_style style = DRAW_FROM(stream, integer_styles);
    for (int64_t i = 0, count = tensor_count(values); i < count; i++)
        set_integer(values, i, draw_integer(stream, style, values->dtype));
}

void reverse_signs(const segsum_tensor *values) {
    for (int64_t i = 0, count = tensor_count(values); i < count; i++)
        if (dtype_is_float(values->dtype))
            set_real(values, i, -real_at(values, i));
        else /* the lowest integer has no negative */
            set_integer(values, i, ~integer_at(values, i));
}
