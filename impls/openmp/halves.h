/* Converts between a vector of float32 and as many float16 or bfloat16 in memory. */
#ifndef OPENMP_HALVES_H
#define OPENMP_HALVES_H

#include "machine.h"

#include <segsum/sdk/reduction.h>

typedef uint16_t half_vector __attribute__((vector_size(VECTOR_BYTES / 2), aligned(2), may_alias));

static inline uint32_vector load_half_bits(const stored *from) {
    const half_vector *halves = (const half_vector *)from;
#if HAS_AVX /* GCC would convert 16 bytes at a time. */
    uint32_vector bits;
    __asm__("vpmovzxwd %1, %0" : "=v"(bits) : "m"(*halves));
    return bits;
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
    float_vector wide;
    __asm__("vcvtph2ps %1, %0" : "=v"(wide) : "m"(*(const half_vector *)from));
    return wide;
}

static inline half_vector narrow_vector(float_vector wide) {
    half_vector narrow;
    __asm__("vcvtps2ph %2, %1, %0" : "=v"(narrow) : "v"(wide), "i"(0 /* to nearest */));
    return narrow;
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
