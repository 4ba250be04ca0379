/* Reaches the builds of a `_tmpl.c` file (see dtype.h) from code that is compiled once. */
#ifndef SEGSUM_SDK_DISPATCH_H
#define SEGSUM_SDK_DISPATCH_H

#include <segsum/plugin.h>

/* These never grow, so recompiling a plugin never makes it claim more. */
#define SEGSUM_FOUR_DTYPES (SEGSUM_INT32 | SEGSUM_INT64 | SEGSUM_FLOAT32 | SEGSUM_FLOAT64)
#define SEGSUM_CONTIGUOUS_KERNELS                                                                  \
    (SEGSUM_RAGGED | SEGSUM_SORTED | SEGSUM_SORTED_NO_GAPS | SEGSUM_AXIS)
#define SEGSUM_HALF_DTYPES (SEGSUM_FLOAT16 | SEGSUM_BFLOAT16)
#define SEGSUM_SIX_DTYPES (SEGSUM_FOUR_DTYPES | SEGSUM_HALF_DTYPES)
#define SEGSUM_FOUR_REDUCTIONS (SEGSUM_SUM | SEGSUM_MEAN | SEGSUM_MAX | SEGSUM_MIN)
#define SEGSUM_THREE_EMPTIES (SEGSUM_EMPTY_IDENTITY | SEGSUM_EMPTY_FINITE | SEGSUM_EMPTY_ZERO)

/* Declares name_int32, name_int64, name_float32 and name_float64. */
#define SEGSUM_DECLARE_TYPED(type, name)                                                           \
    extern type name##_int32, name##_int64, name##_float32, name##_float64

/* The address of the one of those four that serves `dtype`. */
#define SEGSUM_SELECT_TYPED(name, dtype)                                                           \
    ((dtype) == SEGSUM_INT32     ? &name##_int32                                                   \
     : (dtype) == SEGSUM_INT64   ? &name##_int64                                                   \
     : (dtype) == SEGSUM_FLOAT32 ? &name##_float32                                                 \
                                 : (assert((dtype) == SEGSUM_FLOAT64), &name##_float64))

/* The same two for ALL_BUILDS: six dtypes, each for sum and mean and again for max and min. */
#define SEGSUM_DECLARE_BUILDS(type, name)                                                          \
    SEGSUM_DECLARE_TYPED(type, name), name##_float16, name##_bfloat16;                             \
    SEGSUM_DECLARE_TYPED(type, name##_max), name##_max_float16, name##_max_bfloat16

#define SEGSUM_SELECT_BUILD(name, call)                                                            \
    (segsum_takes_extreme(call) ? SEGSUM_SELECT_OF_SIX(name##_max, (call)->dtype)                  \
                                : SEGSUM_SELECT_OF_SIX(name, (call)->dtype))

#define SEGSUM_SELECT_OF_SIX(name, dtype)                                                          \
    ((dtype) == SEGSUM_FLOAT16    ? &name##_float16                                                \
     : (dtype) == SEGSUM_BFLOAT16 ? &name##_bfloat16                                               \
                                  : SEGSUM_SELECT_TYPED(name, dtype))

static inline int segsum_takes_extreme(const segsum_call *call) {
    return call->reduction == SEGSUM_MAX || call->reduction == SEGSUM_MIN;
}

static inline size_t segsum_element_size(segsum_dtype dtype) {
    assert(dtype & SEGSUM_SIX_DTYPES);
    if (dtype & SEGSUM_HALF_DTYPES)
        return 2;
    return dtype & (SEGSUM_INT32 | SEGSUM_FLOAT32) ? 4 : 8;
}

#endif
