#include "indices.h"

/* Placing a probe and judging it, besides its copy and its load. */
enum { OPERATIONS_PER_PROBE = 8 };

int64_t fetch_index(segsum_xpu_core *core, segsum_xpu_address scratch, int64_t position) {
    segsum_xpu_copy(core, scratch, SEGSUM_XPU_INDICES + position * INDEX_BYTES, INDEX_BYTES);
    return load_index(core, scratch);
}

/* A binary search would wait out one copy's latency for each halving. Eight probes in flight
 * together take as long, and leave a ninth. */
int64_t count_indices_before(segsum_xpu_core *core, segsum_xpu_address scratch, index_list list,
                             int64_t weight, int64_t step) {
    int64_t low = 0, high = list.count;
    while (low < high) {
        const int64_t stride = (high - low) / (INDEX_LANES + 1) + 1;
        const int64_t probe_count = smaller(INDEX_LANES, (high - low) / stride);
        const int64_t first_probe = low + stride - 1;
        for (int64_t i = 0; i < probe_count; i++)
            segsum_xpu_copy_async(core, scratch + i * INDEX_BYTES,
                                  list.address + (first_probe + i * stride) * INDEX_BYTES,
                                  INDEX_BYTES);
        segsum_xpu_charge(core, probe_count * OPERATIONS_PER_PROBE);
        segsum_xpu_fence(core);

        for (int64_t i = 0; i < probe_count; i++) {
            const int64_t probe = first_probe + i * stride;
            const int64_t index = load_index(core, scratch + i * INDEX_BYTES) >> list.shift;
            if (index > step - weight * (probe + 1)) {
                high = probe;
                break;
            }
            low = probe + 1;
        }
    }
    return low;
}
