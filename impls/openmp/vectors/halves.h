/* Converts between a vector of float32 and as many float16 or bfloat16 in memory. */
#ifndef OPENMP_HALVES_H
#define OPENMP_HALVES_H

#include "machine.h"

#include <segsum/sdk/reduction.h>

static inline uint32_vector load_half_bits(const stored *from) {
    const half_vector *halves = (const half_vector *)from;
#if HAS_AVX
    return avx_widen_uint16(halves);
#else
    return CONVERT_LANES(*halves, uint32_vector);
#endif
}

#if defined(SEGSUM_TEMPLATE_BFLOAT16)

static inline float_vector widen_vector(const stored *from) {
    return (float_vector)(load_half_bits(from) << 16);
}

/* As segsum_narrow_bfloat16(). */
static inline half_vector narrow_vector(float_vector wide) {
    const uint32_vector bits = (uint32_vector)wide;
    const uint32_vector rounded = (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
    const uint32_vector is_nan = (uint32_vector)(wide != wide); // NOLINT(misc-redundant-expression)
    return CONVERT_LANES((rounded & ~is_nan) | (0x7fc0 & is_nan), half_vector);
}

#elif HAS_AVX

static inline float_vector widen_vector(const stored *from) {
    return avx_widen_float16((const half_vector *)from);
}

static inline half_vector narrow_vector(float_vector wide) {
    return avx_narrow_float16(wide);
}

#else

/* Shifted into a float32's fields, a float16 is its value times 2^-112. Multiplying would be exact,
 * but subnormal operands are slow. So the exponent is raised by an addition, and a subnormal is
 * given a leading 1 that is then subtracted. */
static inline float_vector widen_vector(const stored *from) {
    const int32_t rebias = 112 << 23, leading_one = 113 << 23;
    const uint32_vector bits = load_half_bits(from);
    const int32_vector shifted = (int32_vector)((bits & 0x7fff) << 13);
    const int32_vector is_subnormal = shifted < 0x400 << 13, is_special = shifted >= 0x7c00 << 13;
    const int32_vector raised = shifted + rebias + (is_special & rebias) + (is_subnormal & 1 << 23);
    const float_vector magnitude =
        (float_vector)raised - (float_vector)(is_subnormal & leading_one);
    return (float_vector)((uint32_vector)magnitude | (bits & 0x8000) << 16);
}

static __attribute__((noinline, unused)) half_vector narrow_vector(float_vector wide) {
    half_vector narrow = {0};
    for (int lane = 0; lane < INT32_LANES; lane++)
        narrow[lane] = segsum_narrow_float16(wide[lane]).bits;
    return narrow;
}

#endif

#endif
