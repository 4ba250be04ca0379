/* Lesson 1: one thread sums each segment, as Open3D does. These lessons' names follow it in
 * calling a segment a row, of a ragged tensor.
 *
 * Nothing is simpler, and short segments suit it. But a launch lasts as long as its longest
 * segment, and the lanes of a warp read addresses that lie a segment apart. `ragged/giant`
 * defeats it: one thread does all the work. That thread's float also stops growing at 2^24, so it
 * claims only any-order accuracy. Next: 2_warp_per_row.cu. */
#include <segsum/sdk/cuda.h>

constexpr int BLOCK_THREADS = 256;

template <class T>
static __global__ void sum_rows(const T *values, const int64_t *row_splits, int64_t segment_count,
                                T *output) {
    const int64_t segment = int64_t{blockIdx.x} * BLOCK_THREADS + threadIdx.x;
    if (segment >= segment_count)
        return;
    T sum = 0;
    for (int64_t i = row_splits[segment], end = row_splits[segment + 1]; i < end; i++)
        sum += values[i];
    output[segment] = sum;
}

static cudaError_t enqueue(const segsum::Device & /*device*/, const segsum_call &call) {
    using namespace segsum;
    return with_value_type(call.dtype, [&](auto zero) {
        using T = decltype(zero);
        return launch(sum_rows<T>, {blocks_for(call.segment_count, BLOCK_THREADS), BLOCK_THREADS},
                      address<T>(call.values), address<int64_t>(call.indices), call.segment_count,
                      address<T>(call.output));
    });
}

static const segsum_claim claims[] = {
    {SEGSUM_RAGGED, SEGSUM_FOUR_DTYPES, SEGSUM_ANY_ORDER, SEGSUM_DETERMINISTIC, /*max_width=*/1},
};

const segsum_plugin *segsum_get_plugin() {
    return segsum::cuda_plugin({"thread-per-row", enqueue, "lesson 1: a thread for each segment"},
                               claims);
}
