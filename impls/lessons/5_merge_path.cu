/* Lesson 5: every thread takes the same number of steps, where a step adds a value or finishes a
 * segment (docs/kernels/merge-path.md). That is lesson 4's even split, without its atomics.
 *
 * A thread may start and stop within a segment. Its head is what it adds to the first segment that
 * it finishes, and its carry is what it adds to the one that it leaves open. A segment that was cut
 * is a run of carries and then one head. A tree joins those within a block, which is then left with
 * one head and one carry of its own, and a second launch joins the blocks' in the same way.
 *
 * No layout of the segments is slow now, but none is fast: each thread searches global memory, and
 * the lanes of a warp read addresses that lie STEPS apart. `ragged/uniform2048` defeats it, since
 * lesson 2 has neither cost. Next: impls/cuda/merge_path.cuh, which searches once for each block,
 * and passes values and results through shared memory. */
#include <segsum/sdk/cuda.h>

constexpr int BLOCK_THREADS = 256;
constexpr int STEPS = 16; /* of each thread */
constexpr int64_t NO_HEAD = -1;

/* What a stretch of the path cannot finish by itself. */
template <class T>
struct Ends {
    int64_t head_segment; /* NO_HEAD if it finishes none */
    T head, carry;
};

/* Appends the next stretch. If both have a head, the segment of the second began in the first, and
 * is now whole. */
template <class T>
static __device__ void append(Ends<T> &ends, const Ends<T> &next, T *output) {
    if (next.head_segment == NO_HEAD) {
        ends.carry += next.carry;
    } else if (ends.head_segment == NO_HEAD) {
        ends = {next.head_segment, ends.carry + next.head, next.carry};
    } else {
        output[next.head_segment] = ends.carry + next.head;
        ends.carry = next.carry;
    }
}

/* Joins the threads' stretches pair by pair. Thread 0 gets the ends of the whole. */
template <class T>
static __device__ Ends<T> join_threads(Ends<T> ends, T *output) {
    __shared__ Ends<T> of_thread[BLOCK_THREADS];
    for (unsigned distance = 1; distance < BLOCK_THREADS; distance *= 2) {
        const unsigned place = threadIdx.x % (2 * distance);
        if (place == distance)
            of_thread[threadIdx.x] = ends;
        __syncthreads();
        if (place == 0)
            append(ends, of_thread[threadIdx.x + distance], output);
    }
    return ends;
}

/* Segment s is finished at step row_splits[s + 1] + s, which rises with s. */
static __device__ int64_t segments_before(int64_t step, const int64_t *row_splits,
                                          int64_t segment_count) {
    int64_t low = 0, high = segment_count;
    while (low < high) {
        const int64_t segment = low + (high - low) / 2;
        if (row_splits[segment + 1] + segment < step)
            low = segment + 1;
        else
            high = segment;
    }
    return low;
}

template <class T>
static __global__ void walk(const T *values, const int64_t *row_splits, int64_t segment_count,
                            Ends<T> *of_block, T *output) {
    const int64_t first_step = (int64_t{blockIdx.x} * BLOCK_THREADS + threadIdx.x) * STEPS;
    int64_t segment = segments_before(first_step, row_splits, segment_count);
    int64_t row = first_step - segment;

    Ends<T> ends = {NO_HEAD, 0, 0};
    for (int step = 0; step < STEPS && segment < segment_count; step++) {
        if (row < row_splits[segment + 1])
            ends.carry += values[row++];
        else
            append(ends, {segment++, 0, 0}, output); /* a stretch of one finishing step */
    }
    ends = join_threads(ends, output);
    if (threadIdx.x == 0)
        of_block[blockIdx.x] = ends;
}

/* One block. Nothing comes before the whole path, so its head is all of segment 0. */
template <class T>
static __global__ void join_blocks(const Ends<T> *of_block, int64_t block_count, T *output) {
    const int64_t share = segsum::divide_up(block_count, BLOCK_THREADS);
    const int64_t begin = threadIdx.x * share, end = min(begin + share, block_count);
    Ends<T> ends = {NO_HEAD, 0, 0};
    for (int64_t block = begin; block < end; block++)
        append(ends, of_block[block], output);
    ends = join_threads(ends, output);
    if (threadIdx.x == 0)
        output[0] = ends.head;
}

static int64_t block_count(const segsum_call &call) {
    return segsum::divide_up(call.row_count + call.segment_count, int64_t{BLOCK_THREADS} * STEPS);
}

static size_t workspace_size(const segsum_call &call) {
    return block_count(call) * sizeof(Ends<double>); /* the largest */
}

static cudaError_t enqueue(const segsum::Device & /*device*/, const segsum_call &call) {
    using namespace segsum;
    return with_value_type(call.dtype, [&](auto zero) {
        using T = decltype(zero);
        auto *of_block = address<Ends<T>>(call.workspace);
        T *output = address<T>(call.output);
        SEGSUM_CUDA_TRY(launch(walk<T>, {blocks_for(block_count(call)), BLOCK_THREADS},
                               address<T>(call.values), address<int64_t>(call.indices),
                               call.segment_count, of_block, output));
        return launch(join_blocks<T>, {1, BLOCK_THREADS}, of_block, block_count(call), output);
    });
}

static const segsum_claim claims[] = {
    {SEGSUM_RAGGED, SEGSUM_FOUR_DTYPES, SEGSUM_ANY_ORDER, SEGSUM_DETERMINISTIC, /*max_width=*/1},
};

const segsum_plugin *segsum_get_plugin() {
    return segsum::cuda_plugin(
        {"merge-path-cuda", enqueue, "lesson 5: equal steps for every thread", workspace_size},
        claims);
}
