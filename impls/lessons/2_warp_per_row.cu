/* Lesson 2: one warp sums each segment.
 *
 * Its 32 lanes read neighbouring values, which memory serves as one request, and then add their
 * sums by shuffles. That suits segments of hundreds. `ragged/fixed4` defeats it: 28 lanes
 * have nothing to read, and every four values cost five shuffles. A long segment still has only 32
 * threads. Next: 3_block_per_row.cu. */
#include <segsum/sdk/cuda.h>

constexpr int WARP_THREADS = 32;
constexpr int BLOCK_WARPS = 8;

template <class T>
static __global__ void sum_rows(const T *values, const int64_t *row_splits, int64_t segment_count,
                                T *output) {
    const int64_t segment = int64_t{blockIdx.x} * BLOCK_WARPS + threadIdx.y;
    if (segment >= segment_count)
        return; /* the whole warp leaves, so no shuffle reads a missing lane */
    const int64_t end = row_splits[segment + 1];
    T sum = 0;
    for (int64_t i = row_splits[segment] + threadIdx.x; i < end; i += WARP_THREADS)
        sum += values[i];
    for (int distance = WARP_THREADS / 2; distance > 0; distance /= 2)
        sum += __shfl_down_sync(~0U, sum, distance);
    if (threadIdx.x == 0)
        output[segment] = sum;
}

static cudaError_t enqueue(const segsum::Device & /*device*/, const segsum_call &call) {
    using namespace segsum;
    const LaunchShape shape = {blocks_for(call.segment_count, BLOCK_WARPS),
                               dim3(WARP_THREADS, BLOCK_WARPS)};
    return with_value_type(call.dtype, [&](auto zero) {
        using T = decltype(zero);
        return launch(sum_rows<T>, shape, address<T>(call.values), address<int64_t>(call.indices),
                      call.segment_count, address<T>(call.output));
    });
}

static const segsum_claim claims[] = {
    {SEGSUM_RAGGED, SEGSUM_FOUR_DTYPES, SEGSUM_ANY_ORDER, SEGSUM_DETERMINISTIC, /*max_width=*/1},
};

const segsum_plugin *segsum_get_plugin() {
    return segsum::cuda_plugin({"warp-per-row", enqueue, "lesson 2: a warp for each segment"},
                               claims);
}
