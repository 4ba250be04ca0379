/* float16 and bfloat16 in C. They are structs, so that adding two by mistake does not compile.
 * Widening is exact; narrowing rounds to the nearest number, and a tie to the even one. */
#ifndef SEGSUM_SDK_HALF_H
#define SEGSUM_SDK_HALF_H

#include <stdint.h>
#include <string.h>

typedef struct {
    uint16_t bits;
} segsum_float16;

typedef struct {
    uint16_t bits;
} segsum_bfloat16;

static inline uint32_t segsum_float_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline float segsum_float_from_bits(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Drops the lowest `count` bits. Just under half a unit is added first, or half for an odd one. */
static inline uint32_t segsum_round_off(uint32_t bits, int count) {
    return (bits + (1U << (count - 1)) - 1 + (bits >> count & 1)) >> count;
}

/* A bfloat16 is the upper half of a float32. */
static inline float segsum_widen_bfloat16(segsum_bfloat16 value) {
    return segsum_float_from_bits((uint32_t)value.bits << 16);
}

static inline segsum_bfloat16 segsum_narrow_bfloat16(float value) {
    const uint32_t nan = 0x7fc0, rounded = segsum_round_off(segsum_float_bits(value), 16);
    const segsum_bfloat16 narrow = {(uint16_t)(__builtin_isnan(value) ? nan : rounded)};
    return narrow;
}

#ifdef __F16C__ /* The intrinsics' header would add half a second to every file's build. */

static inline float segsum_widen_float16(segsum_float16 value) {
    float wide;
    __asm__("vcvtph2ps %1, %0" : "=x"(wide) : "x"(segsum_float_from_bits(value.bits)));
    return wide;
}

static inline segsum_float16 segsum_narrow_float16(float value) {
    __asm__("vcvtps2ph %2, %1, %0" : "=x"(value) : "x"(value), "i"(0 /* to nearest */));
    const segsum_float16 narrow = {(uint16_t)segsum_float_bits(value)};
    return narrow;
}

#else /* Before GCC 12 and Clang 15, x86 compilers have no _Float16. */

enum {
    SEGSUM_FLOAT16_INFINITY = 0x7c00,
    SEGSUM_FLOAT16_LEAST_NORMAL = 0x400,
    /* A float32 has 13 more bits of significand, and its exponent's bias is higher by 112. */
    SEGSUM_FLOAT16_SHIFT = 13,
    SEGSUM_FLOAT16_REBIAS = 112 << 23,
};

static inline float segsum_widen_float16(segsum_float16 value) {
    const uint32_t sign = (uint32_t)(value.bits & 0x8000) << 16, magnitude = value.bits & 0x7fff;
    uint32_t bits = (magnitude << SEGSUM_FLOAT16_SHIFT) + SEGSUM_FLOAT16_REBIAS;
    if (magnitude >= SEGSUM_FLOAT16_INFINITY)
        bits += SEGSUM_FLOAT16_REBIAS; /* which fills the exponent */
    else if (magnitude < SEGSUM_FLOAT16_LEAST_NORMAL)
        bits = segsum_float_bits((float)magnitude * 0x1p-24F);
    return segsum_float_from_bits(sign | bits);
}

static inline segsum_float16 segsum_narrow_float16(float value) {
    const float magnitude = __builtin_fabsf(value);
    uint32_t bits = 0x7e00;   /* NaN */
    if (magnitude < 0x1p-14F) /* Beside 0.5, a float32's last place is a subnormal float16's. */
        bits = segsum_float_bits(magnitude + 0.5F) - segsum_float_bits(0.5F);
    else if (magnitude < 0x1p16F)
        bits = segsum_round_off(segsum_float_bits(magnitude) - SEGSUM_FLOAT16_REBIAS,
                                SEGSUM_FLOAT16_SHIFT);
    else if (!__builtin_isnan(value))
        bits = SEGSUM_FLOAT16_INFINITY;
    const segsum_float16 narrow = {(uint16_t)((segsum_float_bits(value) >> 16 & 0x8000) | bits)};
    return narrow;
}

#endif

#endif
