/* Operations across the lanes of a vector, which each tier does in its own way. */
#ifndef OPENMP_LANES_H
#define OPENMP_LANES_H

#include "vector.h"

typedef float float_vector __attribute__((vector_size(VECTOR_BYTES)));

static inline uint64_t or_lanes(uint64_vector lanes) {
    uint64_t bits = 0;
    for (int lane = 0; lane < INT64_LANES; lane++)
        bits |= lanes[lane];
    return bits;
}

/* One bit for each of 64 lanes of comparisons. The builtin spares each of the many builds from
 * parsing <immintrin.h>. */
enum { MASK_VECTORS = 64 / INT32_LANES };
ALWAYS_INLINE uint64_t true_bits(const int32_vector truths[MASK_VECTORS]) {
#ifdef TIER_AVX2
    uint64_t bits = 0;
    for (int i = 0; i < MASK_VECTORS; i++)
        bits |= (uint64_t)__builtin_ia32_movmskps256((float_vector)truths[i]) << i * INT32_LANES;
    return bits;
#else
    const uint32_vector lane_bits = {1, 2, 4, 8};
    uint32_vector low = {0}, high = {0};
    for (int i = 0; i < MASK_VECTORS / 2; i++) {
        low |= (uint32_vector)truths[i] & lane_bits << i * INT32_LANES;
        high |= (uint32_vector)truths[MASK_VECTORS / 2 + i] & lane_bits << i * INT32_LANES;
    }
    return (low[0] | low[1] | low[2] | low[3]) | (uint64_t)(high[0] | high[1] | high[2] | high[3])
                                                     << 32;
#endif
}

#ifdef __clang__
#define SHUFFLE_AS(indices, a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLE_AS(indices, a, b, ...) __builtin_shuffle(a, b, (indices){__VA_ARGS__})
#endif
#if SEGSUM_VALUE_SIZE == 4
#define SHUFFLE(...) SHUFFLE_AS(uint32_vector, __VA_ARGS__)
#else
#define SHUFFLE(...) SHUFFLE_AS(uint64_vector, __VA_ARGS__)
#endif

/* Lane i of the result is the sum of the lanes of each[i]. The shuffles stay within 16 bytes, where
 * they are cheapest, until the last step. */
#if LANES == 8
static inline vector add_pairs(vector a, vector b) {
    return SHUFFLE(a, b, 0, 2, 8, 10, 4, 6, 12, 14) + SHUFFLE(a, b, 1, 3, 9, 11, 5, 7, 13, 15);
}

static inline vector sum_each(const vector each[LANES]) {
    const vector a = add_pairs(add_pairs(each[0], each[1]), add_pairs(each[2], each[3]));
    const vector b = add_pairs(add_pairs(each[4], each[5]), add_pairs(each[6], each[7]));
    return SHUFFLE(a, b, 0, 1, 2, 3, 12, 13, 14, 15) + SHUFFLE(a, b, 4, 5, 6, 7, 8, 9, 10, 11);
}
#elif LANES == 4
static inline vector add_pairs(vector a, vector b) {
    return SHUFFLE(a, b, 0, 4, 2, 6) + SHUFFLE(a, b, 1, 5, 3, 7);
}

static inline vector sum_each(const vector each[LANES]) {
    const vector a = add_pairs(each[0], each[1]), b = add_pairs(each[2], each[3]);
    return SHUFFLE(a, b, 0, 1, 6, 7) + SHUFFLE(a, b, 2, 3, 4, 5);
}
#else
static inline vector sum_each(const vector each[LANES]) {
    return SHUFFLE(each[0], each[1], 0, 2) + SHUFFLE(each[0], each[1], 1, 3);
}
#endif

static inline vector rotate_down(vector lanes, int by) {
    vector rotated = {0};
    for (int lane = 0; lane < LANES; lane++)
        rotated[lane] = lanes[(lane + by) % LANES];
    return rotated;
}

/* The low halves of the lanes of `a`, then of `b`. */
static inline uint32_vector narrow(uint64_vector a, uint64_vector b) {
    const float_vector first = (float_vector)a, second = (float_vector)b;
#ifdef TIER_AVX2
    const uint64_vector pairs =
        (uint64_vector)SHUFFLE_AS(uint32_vector, first, second, 0, 2, 8, 10, 4, 6, 12, 14);
    return (uint32_vector)SHUFFLE_AS(uint64_vector, pairs, pairs, 0, 2, 1, 3);
#else
    return (uint32_vector)SHUFFLE_AS(uint32_vector, first, second, 0, 2, 4, 6);
#endif
}

/* A comparison of the lanes of `a`, then of `b`. SSE2 has none for 64 bits. */
static inline int32_vector are_zero(uint64_vector a, uint64_vector b) {
#ifdef TIER_AVX2
    return (int32_vector)narrow((uint64_vector)(a == 0), (uint64_vector)(b == 0));
#else
    return narrow(a | a >> 32, b | b >> 32) == 0;
#endif
}

static inline segsum_value sum_lanes(vector lanes) {
#if LANES == 8
    lanes += SHUFFLE(lanes, lanes, 4, 5, 6, 7, 0, 1, 2, 3);
    lanes += SHUFFLE(lanes, lanes, 2, 3, 0, 1, 6, 7, 4, 5);
#elif LANES == 4
    lanes += SHUFFLE(lanes, lanes, 2, 3, 0, 1);
#endif
    return lanes[0] + lanes[1];
}

#endif
