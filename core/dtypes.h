/* What there is to know about each dtype. Nothing outside this table and element.h tells dtypes
 * apart by name, so a new one is a row here and a case there. */
#ifndef CORE_DTYPES_H
#define CORE_DTYPES_H

#include "base/list.h"

#include <float.h>
#include <segsum/segsum.h>

#define DTYPE_NAMES "int32, int64, float32, float64, float16, bfloat16"

typedef struct {
    const char *name;
    size_t size;
    int64_t largest_integer; /* of the whole numbers that a tensor takes, from -largest - 1 */
    int precision;           /* bits of a float's significand, or of an integer's magnitude */

    bool is_float;
    double roundoff; /* half the distance from 1 to the next number */
    double smallest_normal, largest;
    int exponent_bias;
    int digits; /* decimal ones, that every number keeps */
} dtype_facts;

/* In the order of their bits. */
static const dtype_facts dtype_table[] = {
    {"int32", 4, INT32_MAX, 31},
    {"int64", 8, INT64_MAX, 63},
    {"float32", 4, INT64_MAX, 24, true, 0x1p-24, FLT_MIN, FLT_MAX, 127, FLT_DIG},
    {"float64", 8, INT64_MAX, 53, true, 0x1p-53, DBL_MIN, DBL_MAX, 1023, DBL_DIG},
    {"float16", 2, INT64_MAX, 11, true, 0x1p-11, 0x1p-14, 0x1.ffcp15, 15, 3},
    {"bfloat16", 2, INT64_MAX, 8, true, 0x1p-8, FLT_MIN, 0x1.fep127, 127, 2},
};

enum { DTYPE_COUNT = COUNT_OF(dtype_table), ALL_DTYPES = (1 << DTYPE_COUNT) - 1 };

static inline bool dtype_exists(segsum_dtype dtype) {
    return (dtype & ALL_DTYPES) && !(dtype & (dtype - 1));
}

/* Every dtype from outside is checked first, so only a mistake of ours gets here. */
_Noreturn void unhandled_dtype(segsum_dtype dtype);

static inline const dtype_facts *dtype_of(segsum_dtype dtype) {
    if (!dtype_exists(dtype))
        unhandled_dtype(dtype);
    return &dtype_table[__builtin_ctz(dtype)];
}

static inline size_t dtype_size(segsum_dtype dtype) {
    return dtype_of(dtype)->size;
}

static inline bool dtype_is_float(segsum_dtype dtype) {
    return dtype_of(dtype)->is_float;
}

static inline bool dtype_is_half(segsum_dtype dtype) {
    return dtype_size(dtype) == 2;
}

/* The distance from 0 to the next number of a float dtype. */
static inline double dtype_smallest(const dtype_facts *dtype) {
    return dtype->smallest_normal * 2 * dtype->roundoff;
}

/* What is left of a sum in an integer dtype. */
static inline int64_t dtype_wrap(segsum_dtype dtype, uint64_t sum) {
    const int spare_bits = 63 - dtype_of(dtype)->precision;
    return (int64_t)(sum << spare_bits) >> spare_bits;
}

/* Of several, the one that most kernels are written for: float32, or else the first. */
static inline segsum_dtype likeliest_dtype(segsum_dtype choices) {
    return choices & SEGSUM_FLOAT32 ? SEGSUM_FLOAT32 : choices & -choices;
}

/* 0 for a name that is no dtype's. */
segsum_dtype dtype_named(const char *name);

#endif
