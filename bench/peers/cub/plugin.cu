/* NVIDIA's CUB, called as its documentation shows: the peer that `cuda` is measured against.
 * DeviceReduce sums a whole array, and DeviceSegmentedReduce gives each segment a block. */
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <segsum/sdk/cuda.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

namespace {

struct EvenSplit {
    int64_t length;
    __host__ __device__ int64_t operator()(int64_t segment) const { return segment * length; }
};

template <class T>
T *address_or_null(const segsum_buffer *buffer) {
    return buffer ? segsum::address<T>(buffer) : nullptr;
}

/* Without buffers, CUB only says how many bytes of workspace it wants. */
cudaError_t sum(const segsum_call &call, size_t &bytes) {
    return segsum::with_value_type(call.dtype, [&](auto zero) {
        using T = decltype(zero);
        void *workspace = address_or_null<void>(call.workspace);
        const T *values = address_or_null<T>(call.values);
        T *output = address_or_null<T>(call.output);
        const auto sum_segments = [&](auto splits) {
            return cub::DeviceSegmentedReduce::Sum(workspace, bytes, values, output,
                                                   static_cast<int>(call.segment_count), splits,
                                                   splits + 1);
        };
        if (call.kernel == SEGSUM_RAGGED)
            return sum_segments(address_or_null<const int64_t>(call.indices));
        if (call.segment_count == 1)
            return cub::DeviceReduce::Sum(workspace, bytes, values, output,
                                          static_cast<int>(call.row_count));
        return sum_segments(thrust::make_transform_iterator(thrust::counting_iterator<int64_t>(0),
                                                            EvenSplit{call.segment_length}));
    });
}

/* If the question fails, so will the call, which can say why. */
size_t workspace_size(const segsum_call &call) {
    size_t bytes = 0;
    return sum(call, bytes) == cudaSuccess ? bytes : 0;
}

cudaError_t enqueue(const segsum::Device & /*device*/, const segsum_call &call) {
    size_t bytes = call.workspace->bytes;
    return sum(call, bytes);
}

/* CUB validates nothing, and older versions count in int. */
const segsum_claim claims[] = {
    {SEGSUM_RAGGED | SEGSUM_AXIS, SEGSUM_FOUR_DTYPES, SEGSUM_ANY_ORDER, SEGSUM_DETERMINISTIC,
     /*max_width=*/1, /*max_elements=*/INT32_MAX},
};

} // namespace

const segsum_plugin *segsum_get_plugin() {
    return segsum::cuda_plugin(
        {"cub", enqueue, "CUB's DeviceSegmentedReduce and DeviceReduce", workspace_size}, claims);
}
