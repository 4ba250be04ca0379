/* The reference's running total of one output element, with what the judge must know of its terms.
 */
#ifndef HARNESS_REFERENCE_ACCUMULATOR_H
#define HARNESS_REFERENCE_ACCUMULATOR_H

#include "harness/reference/lanes.h"

#include <float.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

/* Terms this large are summed apart, scaled down, so that the reference never overflows. */
static const double huge_term = 0x1p900, huge_scale = 0x1p200;

enum { CACHE_LINE = 64 };

/* sum + lost is as good as a sum in twice the precision (Ogita, Rump and Oishi's Sum2). */
typedef struct {
    double sum, lost, magnitude;
} compensated;

typedef struct {
    _Alignas(CACHE_LINE) compensated ordinary;
    double quantum; /* the largest power of two that divides every finite term */
    bool magnitude_rounded, has_huge, product_rounded;
    union {
        uint64_t integer;
        double flushable;
    };
    int64_t term_count;
    double special;
} accumulator;

/* Returns whether the magnitude was rounded. */
ALWAYS_INLINE bool add_compensated(compensated *total, double term, double magnitude) {
    const double sum = total->sum + term, taken = sum - total->sum;
    total->lost += (total->sum - (sum - taken)) + (term - taken);
    total->sum = sum;
    const double before = total->magnitude;
    total->magnitude += magnitude;
    return total->magnitude - before != magnitude;
}

/* The value of the lowest bit that is set in a finite, positive number. */
static inline double lowest_bit(double number) {
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    const bool is_power_of_two = bits << 12 == 0;
    bits &= (bits - 1) & ((uint64_t)is_power_of_two - 1);
    double without;
    memcpy(&without, &bits, sizeof without);
    return number - without;
}

ALWAYS_INLINE void note_quantum(accumulator *total, double term) {
    const double bit = term == 0 ? DBL_MAX : lowest_bit(fabs(term));
    total->quantum = MIN(total->quantum, bit);
}

static inline void add_huge(accumulator *total, compensated *huge, double scaled_term) {
    if (!total->has_huge)
        *huge = (compensated){0};
    total->has_huge = true;
    total->magnitude_rounded |= add_compensated(huge, scaled_term, fabs(scaled_term));
}

ALWAYS_INLINE void add_real(accumulator *total, compensated *huge, double term) {
    if (fabs(term) < huge_term) {
        total->magnitude_rounded |= add_compensated(&total->ordinary, term, fabs(term));
    } else if (isfinite(term)) {
        add_huge(total, huge, term / huge_scale);
    } else {
        total->special += term;
        return;
    }
    note_quantum(total, term);
}

/* Only a float64 product can round here, which its allowance covers. One that overflows is still no
 * infinite term: a fused multiply-add never makes NaN of two, and may even cancel it. */
ALWAYS_INLINE void add_product(accumulator *total, compensated *huge, const dtype_facts *dtype,
                               double value, double weight) {
    const double product = value * weight;
    if (isinf(product) && isfinite(value) && isfinite(weight))
        add_huge(total, huge,
                 copysign(fmin(fabs(value / huge_scale * weight), huge_term), product));
    else
        add_real(total, huge, product);
    const bool has_zero = value == 0 || weight == 0;
    if (fmin(fabs(value), fabs(weight)) < dtype->smallest_normal && !has_zero)
        total->flushable += fabs(product);
    const bool may_underflow = fabs(product) < 1 / huge_term && !has_zero;
    total->product_rounded |= may_underflow || fma(value, weight, -product) != 0;
}

/* The ordinary part of LANES accumulators, side by side. */
typedef struct {
    lanes sum, lost, magnitude, quantum;
    lane_bits magnitude_rounded;
} lane_totals;

/* What add_real() does with an ordinary term, in every lane. */
ALWAYS_INLINE void add_to_lanes(lane_totals *totals, const lanes *terms) {
    const lanes term = *terms, sum = totals->sum + term, taken = sum - totals->sum;
    totals->lost += (totals->sum - (sum - taken)) + (term - taken);
    totals->sum = sum;

    const lane_bits bits = (lane_bits)term & INT64_MAX;
    const lanes size = (lanes)bits, before = totals->magnitude;
    totals->magnitude += size;
    totals->magnitude_rounded |= totals->magnitude - before != size;

    const lane_bits is_power_of_two = (bits & ((INT64_C(1) << (DBL_MANT_DIG - 1)) - 1)) == 0;
    const lanes lowest = size - (lanes)(bits & (bits - 1) & ~is_power_of_two);
    const lane_bits is_finer = (lowest < totals->quantum) & (bits != 0);
    totals->quantum =
        (lanes)((is_finer & (lane_bits)lowest) | (~is_finer & (lane_bits)totals->quantum));
}

ALWAYS_INLINE bool has_only_ordinary_terms(const lane_totals *totals) {
    const lanes size = totals->magnitude;
    return size[0] + size[1] + size[2] + size[3] < huge_term;
}

ALWAYS_INLINE void add_lane(accumulator *total, const lane_totals *totals, int lane) {
    total->ordinary.lost += totals->lost[lane];
    total->magnitude_rounded |=
        add_compensated(&total->ordinary, totals->sum[lane], totals->magnitude[lane]) ||
        totals->magnitude_rounded[lane];
    total->quantum = MIN(total->quantum, totals->quantum[lane]);
}

#endif
