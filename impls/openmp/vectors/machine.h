/* What a tier's processor offers, whatever the dtype: its vectors. */
#ifndef OPENMP_MACHINE_H
#define OPENMP_MACHINE_H

#include "tuning.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#if VECTOR_BYTES != 16 && VECTOR_BYTES != 32 && VECTOR_BYTES != 64
#error "no kernel handles vectors of this size"
#endif

/* Whether this tier is ever sent rows that are narrower than its vectors (see tier.c). */
#ifdef NARROW_TIER
#define TAKES_NARROW_ROWS 0
#else
#define TAKES_NARROW_ROWS 1
#endif

/* For functions that a constant argument specialises. */
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 8")

#ifdef __clang__
#define SHUFFLE_AS(indices, a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLE_AS(indices, a, b, ...) __builtin_shuffle(a, b, (indices){__VA_ARGS__})
#endif

#if defined(__clang__) || __GNUC__ >= 9
#define CONVERT_LANES __builtin_convertvector
#define UNPREDICTABLE(condition) __builtin_expect_with_probability(condition, 1, 0.5)
#else /* Rocky 8 has GCC 8. */
#define CONVERT_LANES(lanes, type)                                                                 \
    ({                                                                                             \
        const __typeof__(lanes) given = (lanes);                                                   \
        type converted = {0};                                                                      \
        for (size_t lane = 0; lane < sizeof given / sizeof given[0]; lane++)                       \
            converted[lane] = given[lane];                                                         \
        converted;                                                                                 \
    })
#define UNPREDICTABLE(condition) (condition)
#endif

typedef float float_vector __attribute__((vector_size(VECTOR_BYTES)));
typedef double double_vector __attribute__((vector_size(VECTOR_BYTES)));
typedef int32_t int32_vector __attribute__((vector_size(VECTOR_BYTES)));
typedef uint32_t uint32_vector __attribute__((vector_size(VECTOR_BYTES)));
typedef uint64_t uint64_vector __attribute__((vector_size(VECTOR_BYTES)));
enum { INT32_LANES = VECTOR_BYTES / 4, INT64_LANES = VECTOR_BYTES / 8 };

/* Halves in memory, which fill a vector when they are widened. */
typedef uint16_t half_vector __attribute__((vector_size(VECTOR_BYTES / 2), aligned(2), may_alias));

#if (VECTOR_BYTES == 32 && defined(__AVX2__)) || (VECTOR_BYTES == 64 && defined(__AVX512F__))
#define HAS_AVX 1
#include "x86/avx.h"
#else
#define HAS_AVX 0
#endif

#endif
