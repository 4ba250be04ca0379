/* What a tier's processor offers, whatever the dtype: its vectors. */
#ifndef OPENMP_MACHINE_H
#define OPENMP_MACHINE_H

#include "tuning.h"

#include <stdint.h>
#include <string.h>

#if VECTOR_BYTES != 16 && VECTOR_BYTES != 32 && VECTOR_BYTES != 64
#error "no kernel handles vectors of this size"
#endif

/* Whether a vector is one AVX register. Then a few operations that the compiler's own notation
 * lacks are written as instructions. Unlike an intrinsic, one line serves 32 and 64 bytes, and
 * hundreds of builds need not parse <immintrin.h>. */
#if (VECTOR_BYTES == 32 && defined(__AVX2__)) || (VECTOR_BYTES == 64 && defined(__AVX512F__))
#define HAS_AVX 1
#else
#define HAS_AVX 0
#endif

/* Whether this tier has kernels of its own for narrow rows (see CMakeLists.txt). */
#define IS_SHORT_TIER (VECTOR_BYTES <= NARROW_ROW_BYTES)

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
typedef int32_t int32_vector __attribute__((vector_size(VECTOR_BYTES)));
typedef uint32_t uint32_vector __attribute__((vector_size(VECTOR_BYTES)));
typedef uint64_t uint64_vector __attribute__((vector_size(VECTOR_BYTES)));
enum { INT32_LANES = VECTOR_BYTES / 4, INT64_LANES = VECTOR_BYTES / 8 };

/* Another thread may look at what was stored past the cache only after this. */
static inline void await_uncached_stores(void) {
#if HAS_AVX
    __builtin_ia32_sfence();
#endif
}

#endif
