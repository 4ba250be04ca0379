/* Threads walk the values in memory order and add each to its output with an atomic. Atomics on one
 * address take turns, so when the output is small each block sums into its own copy in shared
 * memory, and adds that to the output once. When it is smaller still, a block keeps several copies
 * and neighbouring threads use different ones. */
#include "kernels.cuh"

#include <algorithm>

namespace {

/* Shared memory then holds six blocks on an H100's multiprocessor, and two on a T4's. */
constexpr int PRIVATE_BYTES = 32 << 10;
/* A few waves: enough to even out the multiprocessors, and few copies to empty. */
constexpr int MULTIPROCESSOR_BLOCKS = 12;
/* Values and ids that a thread has in flight. */
constexpr int BATCH = 4;
/* Enough to repay a block for clearing and emptying its copies. */
constexpr int MIN_BLOCK_ELEMENTS = 16 * BLOCK_THREADS;

template <class T>
struct Scatter {
    const T *values;
    const int64_t *segment_ids;
    T *output;
    int *invalid;
    int64_t row_count, width, segment_count;

    /* Calls add(index in the output, value) for this thread's share of the values. */
    template <class Add>
    __device__ void for_each_value(Add add) const {
        /* Row and column advance by a fixed stride, which keeps division out of the loop. */
        const int64_t stride = int64_t{gridDim.x} * BLOCK_THREADS;
        const int64_t row_stride = stride / width, column_stride = stride % width;
        const int64_t first = int64_t{blockIdx.x} * BLOCK_THREADS + threadIdx.x;
        int64_t row = first / width, column = first % width;

        while (row < row_count) {
            int64_t ids[BATCH], columns[BATCH];
            T terms[BATCH];
#pragma unroll
            for (int k = 0; k < BATCH; k++) {
                ids[k] = row < row_count ? __ldg(&segment_ids[row]) : -1;
                terms[k] = row < row_count ? __ldg(&values[row * width + column]) : 0;
                columns[k] = column;
                const bool wraps = column + column_stride >= width;
                row += row_stride + wraps;
                column += column_stride - (wraps ? width : 0);
            }
#pragma unroll
            for (int k = 0; k < BATCH; k++) {
                if (ids[k] >= segment_count)
                    *invalid = 1;
                else if (ids[k] >= 0)
                    add(ids[k] * width + columns[k], terms[k]);
            }
        }
    }
};

template <class T>
__global__ void __launch_bounds__(BLOCK_THREADS) scatter_directly(Scatter<T> job) {
    job.for_each_value([&](int64_t index, T term) { atomicAdd(&job.output[index], term); });
}

/* `copies` is a power of two. An element's copies lie side by side, in different banks. */
template <class T>
__global__ void __launch_bounds__(BLOCK_THREADS) scatter_privately(Scatter<T> job, int copies) {
    T *sums = segsum::dynamic_shared<T>();
    const int thread = static_cast<int>(threadIdx.x);
    const int output_size = static_cast<int>(job.segment_count * job.width);

    for (int i = thread; i < output_size * copies; i += BLOCK_THREADS)
        sums[i] = 0;
    __syncthreads();

    T *own = sums + (thread & (copies - 1));
    job.for_each_value(
        [&](int64_t index, T term) { atomicAdd(&own[static_cast<int>(index) * copies], term); });
    __syncthreads();

    for (int index = thread; index < output_size; index += BLOCK_THREADS) {
        T sum = 0;
        for (int copy = 0; copy < copies; copy++) /* each thread starts in another bank */
            sum += sums[index * copies + ((thread + copy) & (copies - 1))];
        if (sum != 0)
            atomicAdd(&job.output[index], sum);
    }
}

template <class T>
cudaError_t scatter(const Device &device, const segsum_call &call) {
    const Scatter<T> job = {address<T>(call.values), address<int64_t>(call.indices),
                            address<T>(call.output), device.invalid_index,
                            call.row_count,          call.width,
                            call.segment_count};
    const size_t output_bytes = call.segment_count * call.width * sizeof(T);
    const int64_t blocks =
        std::min<int64_t>(divide_up(call.row_count * call.width, MIN_BLOCK_ELEMENTS),
                          device.multiprocessor_count * MULTIPROCESSOR_BLOCKS);

    SEGSUM_CUDA_TRY(cudaMemsetAsync(job.output, 0, output_bytes));
    /* A copy pays only if a block has more to add than there is to empty. */
    if (output_bytes > PRIVATE_BYTES || call.row_count < blocks * call.segment_count)
        return launch(scatter_directly<T>, {blocks_for(blocks), BLOCK_THREADS}, job);
    int copies = 1;
    while (copies < BLOCK_THREADS && 2 * copies * output_bytes <= PRIVATE_BYTES)
        copies *= 2;
    return launch(scatter_privately<T>, {blocks_for(blocks), BLOCK_THREADS, copies * output_bytes},
                  job, copies);
}

} // namespace

cudaError_t unsorted(const Device &device, const segsum_call &call) {
    return with_value_type(call.dtype,
                           [&](auto zero) { return scatter<decltype(zero)>(device, call); });
}
