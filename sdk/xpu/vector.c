/* Operations on vector registers. Each costs the same, except for division. */
#include "machine.h"

#include <inttypes.h>
#include <math.h>
#include <segsum/sdk/half.h>

typedef uint32_t uint32_lanes __attribute__((vector_size(LINE_BYTES)));
typedef uint64_t uint64_lanes __attribute__((vector_size(LINE_BYTES)));
typedef float float32_lanes __attribute__((vector_size(LINE_BYTES)));
typedef double float64_lanes __attribute__((vector_size(LINE_BYTES)));

/* Integers are unsigned here, so that they wrap. */
typedef union {
    segsum_xpu_vector vector;
    uint32_lanes int32;
    uint64_lanes int64;
    float32_lanes float32;
    float64_lanes float64;
} lanes;

enum { LANES_OF_32 = LINE_BYTES / 4, LANES_OF_64 = LINE_BYTES / 8 };

/* A division takes as long as this many of the other operations. */
enum { DIVISION_COST = 8 };

static _Noreturn void refuse_dtype(segsum_xpu_core *core, const char *operation,
                                   segsum_dtype dtype) {
    static const char *const names[] = {"int32",   "int64",   "float32",
                                        "float64", "float16", "bfloat16"};
    for (size_t bit = 0; bit < sizeof names / sizeof *names; bit++)
        if (dtype == 1U << bit)
            XPU_FAULT(xpu_core_of(core), "the vector unit cannot %s %s", operation, names[bit]);
    XPU_FAULT(xpu_core_of(core), "no vector has dtype %" PRIu32, dtype);
}

typedef enum { ADD, SUBTRACT, MULTIPLY } arithmetic;

#define RESULT(member)                                                                             \
    (lanes){.member = operation == ADD        ? a.member + b.member                                \
                      : operation == SUBTRACT ? a.member - b.member                                \
                                              : a.member * b.member}                               \
        .vector

static inline segsum_xpu_vector calculate(segsum_xpu_core *core, segsum_dtype dtype,
                                          segsum_xpu_vector left, segsum_xpu_vector right,
                                          arithmetic operation) {
    const lanes a = {left}, b = {right};
    xpu_charge_vector(xpu_core_of(core));
    switch (dtype) {
    case SEGSUM_INT32:
        return RESULT(int32);
    case SEGSUM_INT64:
        return RESULT(int64);
    case SEGSUM_FLOAT32:
        return RESULT(float32);
    case SEGSUM_FLOAT64:
        return RESULT(float64);
    default:
        refuse_dtype(core, "calculate in", dtype);
    }
}

segsum_xpu_vector segsum_xpu_add(segsum_xpu_core *core, segsum_dtype dtype, segsum_xpu_vector a,
                                 segsum_xpu_vector b) {
    return calculate(core, dtype, a, b, ADD);
}

segsum_xpu_vector segsum_xpu_subtract(segsum_xpu_core *core, segsum_dtype dtype,
                                      segsum_xpu_vector a, segsum_xpu_vector b) {
    return calculate(core, dtype, a, b, SUBTRACT);
}

segsum_xpu_vector segsum_xpu_multiply(segsum_xpu_core *core, segsum_dtype dtype,
                                      segsum_xpu_vector a, segsum_xpu_vector b) {
    return calculate(core, dtype, a, b, MULTIPLY);
}

segsum_xpu_vector segsum_xpu_divide(segsum_xpu_core *core, segsum_dtype dtype, segsum_xpu_vector a,
                                    segsum_xpu_vector b) {
    for (int i = 0; i < DIVISION_COST; i++)
        xpu_charge_vector(xpu_core_of(core));
    if (dtype == SEGSUM_FLOAT32)
        return (lanes){.float32 = (lanes){a}.float32 / (lanes){b}.float32}.vector;
    if (dtype == SEGSUM_FLOAT64)
        return (lanes){.float64 = (lanes){a}.float64 / (lanes){b}.float64}.vector;
    refuse_dtype(core, "divide", dtype);
}

/* A NaN in `b` stays, because every comparison with it is false. */
#define LARGER(member) (a.member[lane] > b.member[lane] ? a.member[lane] : b.member[lane])

segsum_xpu_vector segsum_xpu_maximum(segsum_xpu_core *core, segsum_dtype dtype, segsum_xpu_vector a,
                                     segsum_xpu_vector b) {
    xpu_charge_vector(xpu_core_of(core));
    switch (dtype) {
    case SEGSUM_INT32:
        for (int lane = 0; lane < LANES_OF_32; lane++)
            b.as_int32[lane] = LARGER(as_int32);
        return b;
    case SEGSUM_INT64:
        for (int lane = 0; lane < LANES_OF_64; lane++)
            b.as_int64[lane] = LARGER(as_int64);
        return b;
    case SEGSUM_FLOAT32:
        for (int lane = 0; lane < LANES_OF_32; lane++)
            b.as_float32[lane] = isnan(a.as_float32[lane]) ? NAN : LARGER(as_float32);
        return b;
    case SEGSUM_FLOAT64:
        for (int lane = 0; lane < LANES_OF_64; lane++)
            b.as_float64[lane] = isnan(a.as_float64[lane]) ? NAN : LARGER(as_float64);
        return b;
    default:
        refuse_dtype(core, "compare", dtype);
    }
}

segsum_xpu_vector segsum_xpu_widen(segsum_xpu_core *core, segsum_dtype dtype,
                                   segsum_xpu_vector halves) {
    if (dtype != SEGSUM_FLOAT16 && dtype != SEGSUM_BFLOAT16)
        refuse_dtype(core, "widen", dtype);
    xpu_charge_vector(xpu_core_of(core));
    segsum_xpu_vector floats;
    for (int lane = 0; lane < LANES_OF_32; lane++)
        floats.as_float32[lane] =
            dtype == SEGSUM_FLOAT16
                ? segsum_widen_float16((segsum_float16){halves.as_float16[lane]})
                : segsum_widen_bfloat16((segsum_bfloat16){halves.as_bfloat16[lane]});
    return floats;
}

segsum_xpu_vector segsum_xpu_narrow(segsum_xpu_core *core, segsum_dtype dtype,
                                    segsum_xpu_vector floats) {
    if (dtype != SEGSUM_FLOAT16 && dtype != SEGSUM_BFLOAT16)
        refuse_dtype(core, "narrow to", dtype);
    xpu_charge_vector(xpu_core_of(core));
    segsum_xpu_vector halves = {{0}};
    for (int lane = 0; lane < LANES_OF_32; lane++) {
        if (dtype == SEGSUM_FLOAT16)
            halves.as_float16[lane] = segsum_narrow_float16(floats.as_float32[lane]).bits;
        else
            halves.as_bfloat16[lane] = segsum_narrow_bfloat16(floats.as_float32[lane]).bits;
    }
    return halves;
}

#define HOLDS(member)                                                                              \
    (is_less ? a->member[lane] < b->member[lane] : a->member[lane] == b->member[lane])

static inline segsum_xpu_mask compare(segsum_xpu_core *core, segsum_dtype dtype,
                                      const segsum_xpu_vector *a, const segsum_xpu_vector *b,
                                      bool is_less) {
    segsum_xpu_mask mask = 0;
    xpu_charge_vector(xpu_core_of(core));
    if (dtype == SEGSUM_INT32 || dtype == SEGSUM_FLOAT32) {
        for (int lane = 0; lane < LANES_OF_32; lane++) {
            const bool holds = dtype == SEGSUM_INT32 ? HOLDS(as_int32) : HOLDS(as_float32);
            mask |= (holds * segsum_xpu_first(4)) << 4 * lane;
        }
    } else if (dtype == SEGSUM_INT64 || dtype == SEGSUM_FLOAT64) {
        for (int lane = 0; lane < LANES_OF_64; lane++) {
            const bool holds = dtype == SEGSUM_INT64 ? HOLDS(as_int64) : HOLDS(as_float64);
            mask |= (holds * segsum_xpu_first(8)) << 8 * lane;
        }
    } else {
        refuse_dtype(core, "compare", dtype);
    }
    return mask;
}

segsum_xpu_mask segsum_xpu_equal(segsum_xpu_core *core, segsum_dtype dtype, segsum_xpu_vector a,
                                 segsum_xpu_vector b) {
    return compare(core, dtype, &a, &b, false);
}

segsum_xpu_mask segsum_xpu_less(segsum_xpu_core *core, segsum_dtype dtype, segsum_xpu_vector a,
                                segsum_xpu_vector b) {
    return compare(core, dtype, &a, &b, true);
}

segsum_xpu_vector segsum_xpu_select(segsum_xpu_core *core, segsum_xpu_mask mask,
                                    segsum_xpu_vector a, segsum_xpu_vector b) {
    xpu_charge_vector(xpu_core_of(core));
    xpu_blend(&b, &a, mask);
    return b;
}

segsum_xpu_vector segsum_xpu_shift(segsum_xpu_core *core, segsum_xpu_vector low,
                                   segsum_xpu_vector high, int64_t bytes) {
    if (bytes < 0 || bytes > LINE_BYTES)
        XPU_FAULT(xpu_core_of(core), "a shift is by 0 to 64 bytes, not %" PRId64, bytes);
    xpu_charge_vector(xpu_core_of(core));
    const segsum_xpu_vector pair[2] = {low, high};
    segsum_xpu_vector shifted;
    memcpy(&shifted, (const char *)pair + bytes, sizeof shifted);
    return shifted;
}
