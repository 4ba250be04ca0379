/* find_changes(ids, jumps) compares each of 64 ids with the one before it, which every instruction
 * set does best in its own way. Bit i of the result is set if ids[i] differs. `jumps` gains a bit
 * if some step from one id to the next is neither 0 nor 1. */
#ifndef OPENMP_CHANGES_H
#define OPENMP_CHANGES_H

#include "indices.h"

static inline uint64_vector steps_at(const uint64_t *ids) {
    return load_uint64(ids) - load_uint64(ids - 1);
}

#if HAS_AVX && VECTOR_BYTES == 64

static inline uint64_t find_changes(const uint64_t *ids, uint64_vector *jumps) {
    uint64_t changes = 0;
    uint64_vector step_bits = {0};
    for (int i = 0; i < 64; i += INT64_LANES) {
        const uint64_vector steps = steps_at(ids + i);
        uint8_t are_not_zero;
        __asm__("vptestmq %1, %1, %0" : "=k"(are_not_zero) : "v"(steps));
        changes |= (uint64_t)are_not_zero << i;
        step_bits |= steps;
    }
    *jumps |= step_bits >> 1;
    return changes;
}

#elif HAS_AVX

typedef char byte_vector __attribute__((vector_size(VECTOR_BYTES)));
typedef int16_t int16_vector __attribute__((vector_size(VECTOR_BYTES)));

/* Packing halves the size of lanes, and saturates: 0 and 1 stay, and nothing else becomes them. */
static inline int16_vector pack_four(const uint64_t *ids) {
    int32_vector pairs[2];
    for (int i = 0; i < 2; i++)
        pairs[i] = (int32_vector)__builtin_ia32_packssdw256(
            (int32_vector)steps_at(ids + 8 * i), (int32_vector)steps_at(ids + 8 * i + 4));
    return __builtin_ia32_packssdw256(pairs[0], pairs[1]);
}

/* 32 steps, a byte each. Packing keeps each vector's halves apart, so they are interleaved again.
 */
static inline byte_vector byte_steps_at(const uint64_t *ids) {
    const uint64_vector apart =
        (uint64_vector)__builtin_ia32_packsswb256(pack_four(ids), pack_four(ids + 16));
    const int16_vector near = (int16_vector)SHUFFLE_AS(uint64_vector, apart, apart, 0, 2, 1, 3);
    return (byte_vector)SHUFFLE_AS(int16_vector, near, near, 0, 4, 1, 5, 2, 6, 3, 7, 8, 12, 9, 13,
                                   10, 14, 11, 15);
}

static inline uint64_t find_changes(const uint64_t *ids, uint64_vector *jumps) {
    const byte_vector low = byte_steps_at(ids), high = byte_steps_at(ids + 32);
    *jumps |= (uint64_vector)((low | high) & ~1);
    return ~((uint32_t)__builtin_ia32_pmovmskb256((byte_vector)(low == 0)) |
             (uint64_t)__builtin_ia32_pmovmskb256((byte_vector)(high == 0)) << 32);
}

#else

/* SSE2 compares no more than 32 bits, so the halves of each step are merged first. */
static inline uint64_t find_changes(const uint64_t *ids, uint64_vector *jumps) {
    int32_vector are_same[MASK_VECTORS];
    uint64_vector step_bits = {0};
#pragma GCC unroll 16
    for (int i = 0; i < MASK_VECTORS; i++) {
        const uint64_vector a = steps_at(ids + i * INT32_LANES);
        const uint64_vector b = steps_at(ids + i * INT32_LANES + INT64_LANES);
        step_bits |= a | b;
        are_same[i] = low_halves(a | a >> 32, b | b >> 32) == 0;
    }
    *jumps |= step_bits >> 1;
    return ~true_bits(are_same);
}

#endif

#endif
