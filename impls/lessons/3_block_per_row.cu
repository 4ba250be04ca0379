/* Lesson 3: one block sums each segment, as CUB's segmented reduce does.
 *
 * Shuffles reach only a warp, so the warps' sums meet in shared memory, behind a barrier. That
 * suits segments of thousands. `ragged/uniform64` defeats it: most of the warps have nothing to
 * read. A giant segment also still gets only one multiprocessor. No fixed number of threads to a
 * segment suits every input. Next: 4_atomic_scatter.cu. */
#include <segsum/sdk/cuda.h>

constexpr int WARP_THREADS = 32;
constexpr int BLOCK_THREADS = 256;

template <class T>
static __global__ void sum_rows(const T *values, const int64_t *row_splits, T *output) {
    __shared__ T warp_sums[BLOCK_THREADS / WARP_THREADS];
    const int64_t segment = blockIdx.x, end = row_splits[segment + 1];
    T sum = 0;
    for (int64_t i = row_splits[segment] + threadIdx.x; i < end; i += BLOCK_THREADS)
        sum += values[i];
    for (int distance = WARP_THREADS / 2; distance > 0; distance /= 2)
        sum += __shfl_down_sync(~0U, sum, distance);
    if (threadIdx.x % WARP_THREADS == 0)
        warp_sums[threadIdx.x / WARP_THREADS] = sum;
    __syncthreads();

    if (threadIdx.x == 0) {
        T total = 0;
        for (const T warp_sum : warp_sums)
            total += warp_sum;
        output[segment] = total;
    }
}

static cudaError_t enqueue(const segsum::Device & /*device*/, const segsum_call &call) {
    using namespace segsum;
    return with_value_type(call.dtype, [&](auto zero) {
        using T = decltype(zero);
        return launch(sum_rows<T>, {blocks_for(call.segment_count), BLOCK_THREADS},
                      address<T>(call.values), address<int64_t>(call.indices),
                      address<T>(call.output));
    });
}

static const segsum_claim claims[] = {
    {SEGSUM_RAGGED, SEGSUM_FOUR_DTYPES, SEGSUM_ANY_ORDER, SEGSUM_DETERMINISTIC, /*max_width=*/1},
};

const segsum_plugin *segsum_get_plugin() {
    return segsum::cuda_plugin({"block-per-row", enqueue, "lesson 3: a block for each segment"},
                               claims);
}
