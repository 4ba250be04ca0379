#include "kernels.cuh"

static cudaError_t enqueue(const Device &device, const segsum_call &call) {
    switch (call.kernel) {
    case SEGSUM_UNSORTED:
        return unsorted(device, call);
    case SEGSUM_AXIS:
        return axis(call);
    default:
        return merge_path(device, call);
    }
}

static size_t workspace_size(const segsum_call &call) {
    switch (call.kernel) {
    case SEGSUM_UNSORTED:
        return unsorted_workspace_size(call);
    case SEGSUM_AXIS:
        return axis_workspace_size(call);
    default:
        return merge_path_workspace_size(call);
    }
}

static constexpr segsum_claim claim(segsum_kernel kernels, segsum_dtype dtypes,
                                    segsum_reduction reductions, uint32_t accuracy,
                                    uint32_t flags) {
    segsum_claim made = {kernels, dtypes, accuracy,
                         flags | SEGSUM_VALIDATES_INDICES | SEGSUM_EITHER_INDICES};
    made.reductions = reductions;
    made.empties = SEGSUM_THREE_EMPTIES;
    return made;
}

static constexpr segsum_claim claims[] = {
    claim(SEGSUM_CONTIGUOUS_KERNELS | SEGSUM_BAG, SEGSUM_SIX_DTYPES, SEGSUM_FOUR_REDUCTIONS,
          SEGSUM_BOUNDED, SEGSUM_DETERMINISTIC),
    /* Atomics land in any order, which only a sum of floats shows. */
    claim(SEGSUM_UNSORTED, SEGSUM_INT32 | SEGSUM_INT64, SEGSUM_FOUR_REDUCTIONS, SEGSUM_BOUNDED,
          SEGSUM_DETERMINISTIC),
    claim(SEGSUM_UNSORTED, SEGSUM_FLOAT32 | SEGSUM_HALF_DTYPES, SEGSUM_SUM | SEGSUM_MEAN,
          SEGSUM_BOUNDED, 0),
    /* A float64 has nothing wider to be added in. */
    claim(SEGSUM_UNSORTED, SEGSUM_FLOAT64, SEGSUM_SUM | SEGSUM_MEAN, SEGSUM_ANY_ORDER, 0),
    claim(SEGSUM_UNSORTED, SEGSUM_SIX_DTYPES, SEGSUM_FOUR_REDUCTIONS, SEGSUM_BOUNDED,
          SEGSUM_DETERMINISTIC),
};

const segsum_plugin *segsum_get_plugin() {
    return segsum::cuda_plugin(
        {"cuda", enqueue, "CUDA: merge-path tiles and warp scans", workspace_size}, claims);
}
