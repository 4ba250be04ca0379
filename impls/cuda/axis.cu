/* Segments of one length need no search, no marks and no scan: values go from global memory
 * straight into registers. A group of threads, some across the columns and some down the rows, sums
 * one piece of a segment. Groups shrink with the segments and share a block; the shortest segments
 * go several to a thread.
 *
 * A long segment is several pieces, whose sums are a shorter segment for the next pass. A pass adds
 * fewer than 32 deep and divides the length by at least 128, so the sum is bounded. */
#include "kernels.cuh"

#include <algorithm>

namespace {

/* What a thread has in flight: a multiprocessor then has several times what covers the latency. */
constexpr int BATCH_BYTES = 64;
/* The most that a thread adds. More would leave middling inputs with too few blocks. */
constexpr int THREAD_ROWS = 16;
constexpr int MIN_PIECE_ROWS = BLOCK_WARPS * THREAD_ROWS;
/* Short segments to a thread: a batch of vectors. */
constexpr int SHORT_SUMS = BATCH_BYTES / VECTOR_BYTES;

/* Neighbouring elements, loaded as one. */
template <class T, int LENGTH>
struct alignas(LENGTH * sizeof(T)) Pack {
    T elements[LENGTH];

    __device__ void operator+=(const Pack &other) {
#pragma unroll
        for (int i = 0; i < LENGTH; i++)
            elements[i] += other.elements[i];
    }
};

/* Down a single column a pack holds consecutive rows, and folds into one element. */
template <class Sum, class Loaded>
__device__ Sum fold(const Loaded &pack) {
    if constexpr (sizeof(Sum) == sizeof(Loaded)) {
        return pack;
    } else {
        Sum sum = {};
#pragma unroll
        for (const auto element : pack.elements)
            sum.elements[0] += element;
        return sum;
    }
}

int log2_up(int64_t count, int limit) {
    int bits = 0;
    while ((1 << bits) < std::min<int64_t>(count, limit))
        bits++;
    return bits;
}

/* One pass over [segment_count][length][width] packs. */
struct Pass {
    int64_t segment_count, length, width;
    int across_bits, down_bits; /* log2 of a group's threads in each direction */
    int64_t strips, pieces;     /* groups in each direction, for one segment */

    Pass(int64_t segment_count_, int64_t length_, int64_t width_, int batch)
        : segment_count(segment_count_), length(length_), width(width_),
          across_bits(log2_up(width, WARP_THREADS)),
          down_bits(log2_up(divide_up(length, batch), BLOCK_THREADS >> across_bits)),
          strips(divide_up(width, 1 << across_bits)),
          pieces(std::max<int64_t>(1, divide_up(length, THREAD_ROWS << down_bits))) {}
};

/* Takes the remainder off `number`. Dividing would be most of a short segment's work. */
__device__ int64_t take_digit(int64_t &number, int64_t base) {
    if (base == 1)
        return 0;
    const int64_t digit = number % base;
    number /= base;
    return digit;
}

template <class Loaded>
__device__ Loaded sum_strided(const Loaded *values, int count, int64_t stride) {
    constexpr int BATCH = BATCH_BYTES / sizeof(Loaded);
    Loaded sum = {};
#pragma unroll 1
    for (; count > 0; count -= BATCH) {
        Loaded terms[BATCH] = {};
#pragma unroll
        for (int k = 0; k < BATCH; k++, values += stride)
            if (k < count)
                terms[k] = *values;
#pragma unroll
        for (const Loaded &term : terms)
            sum += term;
    }
    return sum;
}

/* Adds up each column of a group. The threads of its first row get the result. */
template <class Sum>
__device__ Sum sum_down_group(Sum sum, int across, int group_threads) {
    __shared__ Sum warp_sums[BLOCK_THREADS];

    for (int distance = across; distance < min(group_threads, WARP_THREADS); distance *= 2) {
#pragma unroll
        for (auto &element : sum.elements)
            element += __shfl_xor_sync(WHOLE_WARP, element, distance);
    }
    if (group_threads <= WARP_THREADS)
        return sum;
    warp_sums[threadIdx.x] = sum;
    __syncthreads();
    if (static_cast<int>(threadIdx.x & (group_threads - 1)) < across) {
#pragma unroll
        for (int offset = WARP_THREADS; offset < BLOCK_THREADS; offset += WARP_THREADS)
            if (offset < group_threads)
                sum += warp_sums[threadIdx.x + offset];
    }
    return sum;
}

/* Writes [segment_count][pieces][width] sums. */
template <class Loaded, class Sum>
__global__ void __launch_bounds__(BLOCK_THREADS, resident_blocks(5))
    sum_pieces(Pass pass, const Loaded *__restrict__ values, Sum *__restrict__ sums) {
    const int across = 1 << pass.across_bits, down = 1 << pass.down_bits;
    const int64_t thread = int64_t{blockIdx.x} * BLOCK_THREADS + threadIdx.x;
    const int own_row = static_cast<int>(threadIdx.x >> pass.across_bits) & (down - 1);

    int64_t segment = thread >> (pass.across_bits + pass.down_bits);
    const int64_t column = take_digit(segment, pass.strips) * across + (thread & (across - 1));
    const int64_t piece = take_digit(segment, pass.pieces);
    const int64_t row = piece * THREAD_ROWS * down + own_row;
    const bool is_used = segment < pass.segment_count && column < pass.width;

    Loaded loaded = {};
    if (is_used && row < pass.length) {
        const int64_t rows_left = (pass.length - row + down - 1) >> pass.down_bits;
        loaded =
            sum_strided(&values[(segment * pass.length + row) * pass.width + column],
                        static_cast<int>(min(rows_left, int64_t{THREAD_ROWS})), down * pass.width);
    }
    const Sum sum = sum_down_group(fold<Sum>(loaded), across, across * down);
    if (is_used && own_row == 0)
        sums[(segment * pass.pieces + piece) * pass.width + column] = sum;
}

/* For groups of one thread, which would spend longer finding its place than loading. */
template <class Loaded, class Sum>
__global__ void __launch_bounds__(BLOCK_THREADS, resident_blocks(4))
    sum_short(Pass pass, const Loaded *__restrict__ values, Sum *__restrict__ sums) {
    const int64_t count = pass.segment_count * pass.width;
    const int64_t first = int64_t{blockIdx.x} * SHORT_SUMS * BLOCK_THREADS + threadIdx.x;

    const Loaded *columns[SHORT_SUMS];
#pragma unroll
    for (int k = 0; k < SHORT_SUMS; k++) {
        int64_t segment = min(first + k * BLOCK_THREADS, count - 1);
        const int64_t column = take_digit(segment, pass.width);
        columns[k] = values + segment * pass.length * pass.width + column;
    }
    Sum totals[SHORT_SUMS] = {};
#pragma unroll 1
    for (int64_t offset = 0; offset < pass.length * pass.width; offset += pass.width) {
        Loaded terms[SHORT_SUMS];
#pragma unroll
        for (int k = 0; k < SHORT_SUMS; k++)
            terms[k] = columns[k][offset];
#pragma unroll
        for (int k = 0; k < SHORT_SUMS; k++)
            totals[k] += fold<Sum>(terms[k]);
    }
#pragma unroll
    for (int k = 0; k < SHORT_SUMS; k++)
        if (first + k * BLOCK_THREADS < count)
            sums[first + k * BLOCK_THREADS] = totals[k];
}

/* What is left to sum. */
struct Remainder {
    const void *values;
    int64_t length;
    char *free_workspace;
};

size_t pass_bytes(const segsum_call &call, int64_t pieces) {
    const int64_t elements = call.segment_count * pieces * call.width;
    const auto element_size = static_cast<int64_t>(segsum_element_size(call.dtype));
    return divide_up(elements * element_size, VECTOR_BYTES) * VECTOR_BYTES;
}

/* Loads packs of ROWS consecutive rows or of COLUMNS neighbouring columns. */
template <class T, int ROWS, int COLUMNS>
cudaError_t run_pass(const segsum_call &call, Remainder &rest) {
    using Loaded = Pack<T, ROWS * COLUMNS>;
    using Sum = Pack<T, COLUMNS>;
    const Pass pass(call.segment_count, rest.length / ROWS, call.width / COLUMNS,
                    BATCH_BYTES / sizeof(Loaded));
    const auto *values = static_cast<const Loaded *>(rest.values);
    Sum *sums = address<Sum>(call.output);
    if (pass.pieces > 1) {
        sums = reinterpret_cast<Sum *>(rest.free_workspace);
        rest.free_workspace += pass_bytes(call, pass.pieces);
    }
    rest.values = sums;
    rest.length = pass.pieces;

    if (pass.down_bits == 0) {
        const dim3 grid = blocks_for(pass.segment_count * pass.width, SHORT_SUMS * BLOCK_THREADS);
        return launch(sum_short<Loaded, Sum>, {grid, BLOCK_THREADS}, pass, values, sums);
    }
    const dim3 grid = blocks_for(pass.segment_count * pass.pieces * pass.strips,
                                 BLOCK_THREADS >> (pass.across_bits + pass.down_bits));
    return launch(sum_pieces<Loaded, Sum>, {grid, BLOCK_THREADS}, pass, values, sums);
}

bool is_aligned(const void *pointer) {
    return reinterpret_cast<uintptr_t>(pointer) % VECTOR_BYTES == 0;
}

template <class T>
cudaError_t run_widest_pass(const segsum_call &call, Remainder &rest) {
    constexpr int LENGTH = VECTOR_LENGTH<T>;
    if (is_aligned(rest.values)) {
        if (call.width == 1 && rest.length % LENGTH == 0)
            return run_pass<T, LENGTH, 1>(call, rest);
        if (call.width % LENGTH == 0 && is_aligned(segsum_address(call.output)))
            return run_pass<T, 1, LENGTH>(call, rest);
    }
    return run_pass<T, 1, 1>(call, rest);
}

} // namespace

/* For the shortest pieces, since the passes also depend on how the buffers are aligned. */
size_t axis_workspace_size(const segsum_call &call) {
    size_t bytes = 0;
    for (int64_t length = call.segment_length; length > MIN_PIECE_ROWS;) {
        length = divide_up(length, MIN_PIECE_ROWS);
        bytes += pass_bytes(call, length);
    }
    return bytes;
}

cudaError_t axis(const segsum_call &call) {
    Remainder rest = {segsum_address(call.values), call.segment_length,
                      address<char>(call.workspace)};
    do {
        SEGSUM_CUDA_TRY(with_value_type(
            call.dtype, [&](auto zero) { return run_widest_pass<decltype(zero)>(call, rest); }));
    } while (rest.length > 1);
    return cudaSuccess;
}
