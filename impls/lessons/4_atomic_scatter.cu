/* Lesson 4: one thread for each value, which it adds to its segment with an atomic.
 *
 * Every thread now has the same work, whatever the segments' lengths. The price is in the claims:
 * the output must start as zeros, floats are added in another order on every run, and a float32
 * atomic flushes subnormals. Atomics on one address also take turns, so `unsorted/w1-hot`
 * defeats it, with nine threads in ten queueing for the same address.
 *
 * Unsorted ids leave little choice, and impls/cuda/unsorted.cu shortens the queues. For segments
 * that lie in order, the even split can be had without the price. Next: 5_merge_path.cu. */
#include <segsum/sdk/cuda.h>

constexpr int BLOCK_THREADS = 256;

template <class T>
static __global__ void scatter(const T *values, const int64_t *segment_ids, int64_t value_count,
                               int64_t width, T *output) {
    const int64_t i = int64_t{blockIdx.x} * BLOCK_THREADS + threadIdx.x;
    if (i >= value_count)
        return;
    const int64_t segment = segment_ids[i / width];
    if (segment >= 0)
        atomicAdd(&output[segment * width + i % width], values[i]);
}

static cudaError_t enqueue(const segsum::Device & /*device*/, const segsum_call &call) {
    using namespace segsum;
    const int64_t value_count = call.row_count * call.width;
    return with_value_type(call.dtype, [&](auto zero) {
        using T = decltype(zero);
        return launch(scatter<T>, {blocks_for(value_count, BLOCK_THREADS), BLOCK_THREADS},
                      address<T>(call.values), address<int64_t>(call.indices), value_count,
                      call.width, address<T>(call.output));
    });
}

constexpr segsum_kernel KERNELS = SEGSUM_SORTED | SEGSUM_SORTED_NO_GAPS | SEGSUM_UNSORTED;

static const segsum_claim claims[] = {
    {KERNELS, SEGSUM_FLOAT32, SEGSUM_ANY_ORDER,
     SEGSUM_NEEDS_ZEROED_OUTPUT | SEGSUM_FLUSHES_SUBNORMALS},
    {KERNELS, SEGSUM_FOUR_DTYPES, SEGSUM_ANY_ORDER, SEGSUM_NEEDS_ZEROED_OUTPUT},
};

const segsum_plugin *segsum_get_plugin() {
    return segsum::cuda_plugin({"atomic-scatter", enqueue, "lesson 4: an atomic a value"}, claims);
}
