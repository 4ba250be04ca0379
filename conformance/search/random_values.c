/* Each case takes one style of values, aimed at one way of summing wrongly. Floats are put together
 * from their bits, so no rounding mode or maths library has a say in them. */
#include "conformance/search/draw.h"

#include <float.h>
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
    const int64_t largest = dtype == SEGSUM_INT32 ? INT32_MAX : INT64_MAX;
    switch (style) {
    case SMALL_WHOLE:
        return draw_small_whole(stream);
    case SAME_SIGN: /* a few bits more than a float of the same size holds */
        return random_below(stream, largest >> (dtype == SEGSUM_INT32 ? 5 : 8));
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
    const uint64_t exponent = (uint64_t)draw_between(stream, least_exponent, most_exponent);
    const uint64_t noise = random_next(stream), sign = noise & 1;
    const union {
        uint32_t bits;
        float value;
    } narrow = {(uint32_t)(sign << 31 | exponent << 23 | noise >> (64 - 23))};
    const union {
        uint64_t bits;
        double value;
    } wide = {sign << 63 | exponent << 52 | noise >> (64 - 52)};
    return dtype == SEGSUM_FLOAT32 ? narrow.value : wide.value;
}

static double draw_real(random_stream *stream, value_style style, segsum_dtype dtype) {
    const int64_t bias = (dtype == SEGSUM_FLOAT32 ? FLT_MAX_EXP : DBL_MAX_EXP) - 1;
    switch (style) {
    case SAME_SIGN:
        return fabs(draw_float(stream, dtype, bias - 1, bias));
    case ORDINARY:
        return draw_float(stream, dtype, bias - 4, bias + 3);
    case WIDE_RANGE:
    case CANCELLING:
        return draw_float(stream, dtype, bias - 30, bias + 30);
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
