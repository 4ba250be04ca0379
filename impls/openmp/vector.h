/* Vectors of segsum_value in the compiler's own notation: all that differs between the tiers.
 *
 * Loads are unaligned and start from an element's index, never from its address, so a buffer's
 * alignment changes no bit. To load fewer values than a vector holds, the kernels load it whole
 * and mask it, and take a slower way only where that would pass the end of the buffer. */
#ifndef OPENMP_VECTOR_H
#define OPENMP_VECTOR_H

#include "tuning.h"

#include <segsum/sdk/dtype.h>
#include <string.h>

#ifdef TIER_AVX2
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif
#define LANES (VECTOR_BYTES / SEGSUM_VALUE_SIZE)

/* For functions that a constant argument specialises. */
#define ALWAYS_INLINE static inline __attribute__((always_inline))

typedef segsum_value vector __attribute__((vector_size(VECTOR_BYTES)));
typedef int32_t int32_vector __attribute__((vector_size(VECTOR_BYTES)));
typedef uint32_t uint32_vector __attribute__((vector_size(VECTOR_BYTES)));
typedef uint64_t uint64_vector __attribute__((vector_size(VECTOR_BYTES)));
typedef float float_vector __attribute__((vector_size(VECTOR_BYTES)));
enum { LINE_WIDTH = CACHE_LINE_BYTES / SEGSUM_VALUE_SIZE };
enum { INT32_LANES = VECTOR_BYTES / 4, INT64_LANES = VECTOR_BYTES / 8 };

static inline vector load(const segsum_value *from) {
    vector loaded;
    memcpy(&loaded, from, sizeof loaded);
    return loaded;
}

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

static inline void store(segsum_value *to, vector stored) {
    memcpy(to, &stored, sizeof stored);
}

static inline void store_uint32(int32_t *to, uint32_vector stored) {
    memcpy(to, &stored, sizeof stored);
}

/* Leaves out the lanes from `limit` on. */
static inline void store_before(segsum_value *to, const segsum_value *limit, vector stored) {
    if (__builtin_expect(limit - to >= LANES, 1))
        store(to, stored);
    else if (to < limit)
        memcpy(to, (vector[]){stored}, (size_t)(limit - to) * sizeof *to);
}

static inline int64_t values_to_alignment(const segsum_value *from) {
    return (int64_t)(-(uintptr_t)from % VECTOR_BYTES / SEGSUM_VALUE_SIZE);
}

/* A store to an aligned address that skips the cache, and so need not read the line first.
 * finish_uncached_stores() must follow before another thread looks. */
static inline void store_uncached(segsum_value *to, vector stored) {
#ifdef TIER_AVX2
    __asm__("vmovntps %1, %0" : "=m"(*(vector *)to) : "x"(stored));
#else
    store(to, stored);
#endif
}

static inline void finish_uncached_stores(void) {
#ifdef TIER_AVX2
    __builtin_ia32_sfence();
#endif
}

/* The vector at values[first], with zero in the lanes from values[count] on. Clearing their bits,
 * unlike multiplying by 0, also removes a neighbour's NaN. */
static inline vector load_masked(const segsum_value *values, int first, int32_t count) {
    int32_vector positions = {0};
    for (int word = 0; word < INT32_LANES; word++)
        positions[word] = first + word * LANES / INT32_LANES;
    return (vector)((int32_vector)load(values + first) & (count > positions));
}

/* A hint that reads nothing, so it may point anywhere. */
static inline void prefetch(const void *from, int64_t bytes_ahead) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): pointer arithmetic could overflow
    __builtin_prefetch((const void *)((uintptr_t)from + (uintptr_t)bytes_ahead));
}

ALWAYS_INLINE void prefetch_span(const void *from, int64_t bytes, int64_t bytes_ahead) {
    for (int64_t byte = 0; byte < bytes; byte += CACHE_LINE_BYTES)
        prefetch(from, bytes_ahead + byte);
}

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
    uint64_t words[2];
    for (int word = 0; word < 2; word++) {
        uint32_vector bits = {0};
        for (int i = 0; i < MASK_VECTORS / 2; i++)
            bits |= (uint32_vector)truths[word * MASK_VECTORS / 2 + i] & (uint32_vector){1, 2, 4, 8}
                                                                             << i * INT32_LANES;
        words[word] = bits[0] | bits[1] | bits[2] | bits[3];
    }
    return words[0] | words[1] << 32;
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
