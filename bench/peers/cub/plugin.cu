/* NVIDIA's CUB, called as its documentation shows: the peer that `cuda` is measured against.
 * DeviceReduce takes a whole array, and DeviceSegmentedReduce gives each segment a block. */
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <segsum/sdk/cuda.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <type_traits>

namespace {

struct EvenSplit {
    int64_t length;
    __host__ __device__ int64_t operator()(int64_t segment) const { return segment * length; }
};

template <class T>
T *address_or_null(const segsum_buffer *buffer) {
    return buffer ? segsum::address<T>(buffer) : nullptr;
}

/* Both of CUB's classes name their functions alike. */
template <class Algorithm, class T, class... Extent>
cudaError_t call_cub(const segsum_call &call, size_t &bytes, Extent... extent) {
    void *workspace = address_or_null<void>(call.workspace);
    if (call.reduction == SEGSUM_SUM)
        return Algorithm::Sum(workspace, bytes, address_or_null<const T>(call.values),
                              address_or_null<T>(call.output), extent...);
    /* Integers are summed as unsigned, but compared with their signs. */
    using Signed = typename std::conditional_t<std::is_integral_v<T>, std::make_signed<T>,
                                               std::common_type<T>>::type;
    const auto *values = address_or_null<const Signed>(call.values);
    auto *output = address_or_null<Signed>(call.output);
    return call.reduction == SEGSUM_MAX
               ? Algorithm::Max(workspace, bytes, values, output, extent...)
               : Algorithm::Min(workspace, bytes, values, output, extent...);
}

/* Without buffers, CUB only says how many bytes of workspace it wants. */
cudaError_t reduce(const segsum_call &call, size_t &bytes) {
    return segsum::with_value_type(call.dtype, [&](auto zero) {
        using T = decltype(zero);
        const auto reduce_segments = [&](auto splits) {
            return call_cub<cub::DeviceSegmentedReduce, T>(
                call, bytes, static_cast<int>(call.segment_count), splits, splits + 1);
        };
        if (call.kernel == SEGSUM_RAGGED)
            return reduce_segments(address_or_null<const int64_t>(call.indices));
        if (call.segment_count == 1)
            return call_cub<cub::DeviceReduce, T>(call, bytes, static_cast<int>(call.row_count));
        return reduce_segments(thrust::make_transform_iterator(
            thrust::counting_iterator<int64_t>(0), EvenSplit{call.segment_length}));
    });
}

/* If the question fails, so will the call, which can say why. */
size_t workspace_size(const segsum_call &call) {
    size_t bytes = 0;
    return reduce(call, bytes) == cudaSuccess ? bytes : 0;
}

cudaError_t enqueue(const segsum::Device & /*device*/, const segsum_call &call) {
    size_t bytes = call.workspace->bytes;
    return reduce(call, bytes);
}

/* CUB validates nothing, and older versions count in int. Its max starts from the lowest finite
 * number, and keeps or loses a NaN by its position. */
const segsum_claim claims[] = {
    {SEGSUM_RAGGED | SEGSUM_AXIS, SEGSUM_FOUR_DTYPES, SEGSUM_ANY_ORDER,
     SEGSUM_DETERMINISTIC | SEGSUM_NEEDS_NO_NAN, /*max_width=*/1, /*max_elements=*/INT32_MAX,
     /*alignment=*/0, SEGSUM_SUM | SEGSUM_MAX | SEGSUM_MIN, SEGSUM_EMPTY_FINITE},
};

} // namespace

const segsum_plugin *segsum_get_plugin() {
    return segsum::cuda_plugin(
        {"cub", enqueue, "CUB's DeviceSegmentedReduce and DeviceReduce", workspace_size}, claims);
}
