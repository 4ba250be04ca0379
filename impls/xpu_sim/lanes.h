/* Vector loads and stores at any address. The machine has only aligned ones. */
#ifndef XPU_SIM_LANES_H
#define XPU_SIM_LANES_H

#include "layout.h"

#define ZEROS ((segsum_xpu_vector){{0}})

/* Loads `bytes` (up to a vector's) into the first lanes, and zeroes the others. This may take two
 * loads and a shift. */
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

    const int64_t skew = (int64_t)(address % VECTOR_BYTES);
    const segsum_xpu_mask mask = segsum_xpu_first(bytes);
    const segsum_xpu_mask spill = skew ? mask >> (VECTOR_BYTES - skew) : 0;
    if (skew)
        vector = segsum_xpu_shift(core, vector, vector, VECTOR_BYTES - skew);
    segsum_xpu_store_vector(core, address - skew, vector, mask << skew);
    if (spill)
        segsum_xpu_store_vector(core, address - skew + VECTOR_BYTES, vector, spill);
}

static inline void zero_bytes(segsum_xpu_core *core, segsum_xpu_address address, int64_t bytes) {
    for (int64_t done = 0; done < bytes; done += VECTOR_BYTES)
        store_lanes(core, address + done, ZEROS, bytes - done);
}

#endif
