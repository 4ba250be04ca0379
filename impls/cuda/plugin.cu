#include "tiling.cuh"

static cudaError_t enqueue(const Device &device, const segsum_call &call) {
    switch (call.kernel) {
    case SEGSUM_RAGGED:
        return ragged(device, call);
    case SEGSUM_SORTED:
    case SEGSUM_SORTED_NO_GAPS:
        return sorted(device, call);
    case SEGSUM_UNSORTED:
        return unsorted(device, call);
    default:
        return axis(call);
    }
}

static size_t workspace_size(const segsum_call &call) {
    switch (call.kernel) {
    case SEGSUM_UNSORTED:
        return 0;
    case SEGSUM_AXIS:
        return axis_workspace_size(call);
    default:
        return Tiling(call).workspace_size();
    }
}

static const segsum_claim claims[] = {
    {SEGSUM_CONTIGUOUS_KERNELS, SEGSUM_FOUR_DTYPES, SEGSUM_BOUNDED,
     SEGSUM_DETERMINISTIC | SEGSUM_VALIDATES_INDICES},
    /* Atomics land in any order, which only integers do not show. */
    {SEGSUM_UNSORTED, SEGSUM_INT32 | SEGSUM_INT64, SEGSUM_BOUNDED,
     SEGSUM_DETERMINISTIC | SEGSUM_VALIDATES_INDICES},
    {SEGSUM_UNSORTED, SEGSUM_FLOAT64, SEGSUM_ANY_ORDER, SEGSUM_VALIDATES_INDICES},
    /* A float32 atomic on global memory flushes subnormals, whatever the compiler is told. */
    {SEGSUM_UNSORTED, SEGSUM_FLOAT32, SEGSUM_ANY_ORDER,
     SEGSUM_VALIDATES_INDICES | SEGSUM_FLUSHES_SUBNORMALS},
};

const segsum_plugin *segsum_get_plugin() {
    return segsum::cuda_plugin(
        {"cuda", enqueue, "CUDA: merge-path tiles and warp scans", workspace_size}, claims);
}
