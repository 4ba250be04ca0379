/* Vectors of segsum_value. */
#ifndef XPU_SIM_LANES_H
#define XPU_SIM_LANES_H

#include "layout.h"

#include <segsum/sdk/dtype.h>

#if SEGSUM_VALUE_IS_FLOAT
#define DTYPE (SEGSUM_VALUE_SIZE == 4 ? SEGSUM_FLOAT32 : SEGSUM_FLOAT64)
#else
#define DTYPE (SEGSUM_VALUE_SIZE == 4 ? SEGSUM_INT32 : SEGSUM_INT64)
#endif

#define ZEROS ((segsum_xpu_vector){{0}})

static inline segsum_xpu_vector add(segsum_xpu_core *core, segsum_xpu_vector a,
                                    segsum_xpu_vector b) {
    return segsum_xpu_add(core, DTYPE, a, b);
}

static inline segsum_xpu_vector subtract(segsum_xpu_core *core, segsum_xpu_vector a,
                                         segsum_xpu_vector b) {
    return segsum_xpu_subtract(core, DTYPE, a, b);
}

/* Loads `bytes` (up to a vector's) from any address into the first lanes, and zeroes the others.
 * The machine loads only aligned vectors, so this may take two and a shift. */
static inline segsum_xpu_vector load_lanes(segsum_xpu_core *core, segsum_xpu_address address,
                                           int64_t bytes) {
    const int64_t skew = (int64_t)(address % VECTOR_BYTES);
    const segsum_xpu_mask mask = segsum_xpu_first(bytes);
    if (skew == 0)
        return segsum_xpu_load_vector(core, address, mask);
    const segsum_xpu_mask spill = mask >> (VECTOR_BYTES - skew);
    const segsum_xpu_vector low = segsum_xpu_load_vector(core, address - skew, mask << skew);
    const segsum_xpu_vector high =
        spill ? segsum_xpu_load_vector(core, address - skew + VECTOR_BYTES, spill) : ZEROS;
    return segsum_xpu_shift(core, low, high, skew);
}

static inline void store_lanes(segsum_xpu_core *core, segsum_xpu_address address,
                               segsum_xpu_vector vector, int64_t bytes) {
    if (bytes == SEGSUM_VALUE_SIZE) {
        segsum_xpu_store(core, address, &vector, bytes);
        return;
    }
    const int64_t skew = (int64_t)(address % VECTOR_BYTES);
    const segsum_xpu_mask mask = segsum_xpu_first(bytes);
    const segsum_xpu_mask spill = skew ? mask >> (VECTOR_BYTES - skew) : 0;
    if (skew)
        vector = segsum_xpu_shift(core, vector, vector, VECTOR_BYTES - skew);
    segsum_xpu_store_vector(core, address - skew, vector, mask << skew);
    if (spill)
        segsum_xpu_store_vector(core, address - skew + VECTOR_BYTES, vector, spill);
}

/* A sum that stays accurate at any length, by keeping what each addition rounds away. */
typedef struct {
    segsum_xpu_vector sum, lost;
} vector_total;

static inline void total_add(segsum_xpu_core *core, vector_total *total, segsum_xpu_vector term) {
    const segsum_xpu_vector sum = add(core, total->sum, term);
    if (SEGSUM_VALUE_IS_FLOAT) { /* Knuth's two-sum */
        const segsum_xpu_vector taken = subtract(core, sum, total->sum);
        const segsum_xpu_vector of_sum = subtract(core, total->sum, subtract(core, sum, taken));
        total->lost = add(core, total->lost, add(core, of_sum, subtract(core, term, taken)));
    }
    total->sum = sum;
}

static inline segsum_xpu_vector total_value(segsum_xpu_core *core, vector_total total) {
    if (!SEGSUM_VALUE_IS_FLOAT)
        return total.sum;
    /* An infinite sum leaves NaN in `lost`. */
    const segsum_xpu_mask is_number = segsum_xpu_equal(core, DTYPE, total.lost, total.lost);
    return segsum_xpu_select(core, is_number, add(core, total.sum, total.lost), total.sum);
}

#endif
