/* Operations on vector registers. Each costs the same. */
#include "machine.h"

#include <inttypes.h>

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

static _Noreturn void refuse_dtype(segsum_xpu_core *core, segsum_dtype dtype) {
    XPU_FAULT(xpu_core_of(core), "no vector has dtype %" PRIu32, dtype);
}

static inline segsum_xpu_vector combine(segsum_xpu_core *core, segsum_dtype dtype, lanes a, lanes b,
                                        bool is_sum) {
    xpu_charge_vector(xpu_core_of(core));
    switch (dtype) {
    case SEGSUM_INT32:
        return (lanes){.int32 = is_sum ? a.int32 + b.int32 : a.int32 - b.int32}.vector;
    case SEGSUM_INT64:
        return (lanes){.int64 = is_sum ? a.int64 + b.int64 : a.int64 - b.int64}.vector;
    case SEGSUM_FLOAT32:
        return (lanes){.float32 = is_sum ? a.float32 + b.float32 : a.float32 - b.float32}.vector;
    case SEGSUM_FLOAT64:
        return (lanes){.float64 = is_sum ? a.float64 + b.float64 : a.float64 - b.float64}.vector;
    default:
        refuse_dtype(core, dtype);
    }
}

segsum_xpu_vector segsum_xpu_add(segsum_xpu_core *core, segsum_dtype dtype, segsum_xpu_vector a,
                                 segsum_xpu_vector b) {
    return combine(core, dtype, (lanes){a}, (lanes){b}, true);
}

segsum_xpu_vector segsum_xpu_subtract(segsum_xpu_core *core, segsum_dtype dtype,
                                      segsum_xpu_vector a, segsum_xpu_vector b) {
    return combine(core, dtype, (lanes){a}, (lanes){b}, false);
}

#define HOLDS(member)                                                                              \
    (is_less ? a->member[lane] < b->member[lane] : a->member[lane] == b->member[lane])

static inline segsum_xpu_mask compare(segsum_xpu_core *core, segsum_dtype dtype,
                                      const segsum_xpu_vector *a, const segsum_xpu_vector *b,
                                      bool is_less) {
    segsum_xpu_mask mask = 0;
    xpu_charge_vector(xpu_core_of(core));
    if (dtype == SEGSUM_INT32 || dtype == SEGSUM_FLOAT32) {
        for (int lane = 0; lane < 16; lane++) {
            const bool holds = dtype == SEGSUM_INT32 ? HOLDS(as_int32) : HOLDS(as_float32);
            mask |= (holds * segsum_xpu_first(4)) << 4 * lane;
        }
    } else if (dtype == SEGSUM_INT64 || dtype == SEGSUM_FLOAT64) {
        for (int lane = 0; lane < 8; lane++) {
            const bool holds = dtype == SEGSUM_INT64 ? HOLDS(as_int64) : HOLDS(as_float64);
            mask |= (holds * segsum_xpu_first(8)) << 8 * lane;
        }
    } else {
        refuse_dtype(core, dtype);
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
