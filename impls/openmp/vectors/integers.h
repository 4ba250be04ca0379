/* Vectors of integers, and how their lanes become bits. */
#ifndef OPENMP_INTEGERS_H
#define OPENMP_INTEGERS_H

#include "machine.h"

static inline int32_vector load_int32(const int32_t *from) {
    int32_vector loaded;
    memcpy(&loaded, from, sizeof loaded);
    return loaded;
}

static inline uint64_vector load_uint64(const uint64_t *from) {
    uint64_vector loaded;
    memcpy(&loaded, from, sizeof loaded);
    return loaded;
}

static inline void store_uint32(int32_t *to, uint32_vector lanes) {
    memcpy(to, &lanes, sizeof lanes);
}

static inline uint64_t or_lanes(uint64_vector lanes) {
    uint64_t bits = 0;
    for (int lane = 0; lane < INT64_LANES; lane++)
        bits |= lanes[lane];
    return bits;
}

/* The low halves of the lanes of `a`, then of `b`. */
static inline uint32_vector low_halves(uint64_vector a, uint64_vector b) {
    const float_vector first = (float_vector)a, second = (float_vector)b;
#if VECTOR_BYTES == 64
    return (uint32_vector)SHUFFLE_AS(uint32_vector, first, second, 0, 2, 4, 6, 8, 10, 12, 14, 16,
                                     18, 20, 22, 24, 26, 28, 30);
#elif VECTOR_BYTES == 32 /* AVX2 shuffles two vectors only within 16 bytes. */
    const uint64_vector pairs =
        (uint64_vector)SHUFFLE_AS(uint32_vector, first, second, 0, 2, 8, 10, 4, 6, 12, 14);
    return (uint32_vector)SHUFFLE_AS(uint64_vector, pairs, pairs, 0, 2, 1, 3);
#else
    return (uint32_vector)SHUFFLE_AS(uint32_vector, first, second, 0, 2, 4, 6);
#endif
}

/* The last lane of `a`, then all but the last of `b`. */
static inline uint32_vector shifted_in(uint32_vector a, uint32_vector b) {
#if VECTOR_BYTES == 64
    return SHUFFLE_AS(uint32_vector, a, b, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28,
                      29, 30);
#elif VECTOR_BYTES == 32
    return SHUFFLE_AS(uint32_vector, a, b, 7, 8, 9, 10, 11, 12, 13, 14);
#else /* SSE2 takes two lanes from each of two vectors. */
    const float_vector second = (float_vector)b;
    const float_vector seam = SHUFFLE_AS(uint32_vector, (float_vector)a, second, 3, 3, 4, 4);
    return (uint32_vector)SHUFFLE_AS(uint32_vector, seam, second, 0, 2, 5, 6);
#endif
}

/* As low_halves(), but only 0 becomes 0, and only 1 becomes 1. */
static inline uint32_vector squeeze(uint64_vector a, uint64_vector b) {
#if HAS_AVX && VECTOR_BYTES == 32
    return avx2_squeeze(a, b);
#else
    const uint32_vector high = low_halves(a >> 32, b >> 32);
    return low_halves(a, b) | high | high << 1;
#endif
}

/* One bit for each of 64 lanes of comparisons. */
enum { MASK_VECTORS = 64 / INT32_LANES };
ALWAYS_INLINE uint64_t true_bits(const int32_vector truths[MASK_VECTORS]) {
    uint64_t bits = 0;
#if HAS_AVX
    for (int i = 0; i < MASK_VECTORS; i++)
        bits |= avx_top_bits(truths[i]) << i * INT32_LANES;
#else
    uint32_vector bit_of_lane = {0}, low = {0}, high = {0};
    for (int lane = 0; lane < INT32_LANES; lane++)
        bit_of_lane[lane] = 1U << lane;
    for (int i = 0; i < MASK_VECTORS / 2; i++) {
        low |= (uint32_vector)truths[i] & bit_of_lane << i * INT32_LANES;
        high |= (uint32_vector)truths[MASK_VECTORS / 2 + i] & bit_of_lane << i * INT32_LANES;
    }
    for (int lane = 0; lane < INT32_LANES; lane++)
        bits |= low[lane] | (uint64_t)high[lane] << 32;
#endif
    return bits;
}

/* Anything, if there is none. */
static inline int lowest_bit(uint64_t bits) {
#if HAS_AVX
    return bmi_lowest_bit(bits);
#else
    return __builtin_ctzll(bits | UINT64_C(1) << 63);
#endif
}

#endif
