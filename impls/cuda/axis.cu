/* Segments of one length need no search, no marks and no scan: values go from global memory
 * straight into registers. A group of threads, some across the columns and some down the rows, sums
 * one piece of a segment. Groups shrink with the segments and share a block; the shortest segments
 * go several to a thread.
 *
 * A long segment is several pieces, whose sums are a shorter segment for the next pass. A pass adds
 * fewer than 32 deep and divides the length by at least 128, so the sum is bounded. */
#include "pack.cuh"

#include <algorithm>

namespace {

/* What a thread has in flight: a multiprocessor then has several times what covers the latency. */
constexpr int BATCH_BYTES = 64;
/* The most that a thread adds. More would leave middling inputs with too few blocks. */
constexpr int THREAD_ROWS = 16;
constexpr int MIN_PIECE_ROWS = BLOCK_WARPS * THREAD_ROWS;
/* Short segments to a thread: a batch of vectors. */
constexpr int SHORT_SUMS = BATCH_BYTES / VECTOR_BYTES;

/* How the first pass reads the values: in packs of ROWS consecutive rows, which fold into one
 * element, or of COLUMNS neighbouring columns. */
template <class Each, int ROWS, int COLUMNS>
struct Values {
    using Loaded = Packed<Each, ROWS * COLUMNS>;
    using Reduction = Packed<Each, COLUMNS>;
    using term = typename Loaded::stored;

    Reduction reduction;

    __device__ term padding() const { return Loaded{reduction.each}.padding(); }

    __device__ typename Reduction::partial lift(const term &pack) const {
        auto lifted = Loaded{reduction.each}.lift(pack);
        if constexpr (ROWS == 1) {
            return lifted;
        } else {
#pragma unroll
            for (int i = 1; i < ROWS; i++)
                lifted.elements[0] = Each::combine(lifted.elements[0], lifted.elements[i]);
            return {{lifted.elements[0]}};
        }
    }
};

/* How a later pass reads the partials of the one before. They are too few to need packs. */
template <class Each>
struct Partials {
    using Reduction = Packed<Each, 1>;
    using term = typename Reduction::partial;

    Reduction reduction;

    __device__ term padding() const { return Reduction::identity(); }
    __device__ term lift(const term &partial) const { return partial; }
};

template <class Source>
constexpr int BATCH = std::min<int>(BATCH_BYTES / sizeof(typename Source::term), THREAD_ROWS);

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
    const void *terms = nullptr;
    void *results = nullptr;    /* [segment_count][pieces][width]: finished if there is one piece */
    int64_t segment_length = 0; /* in the call's rows */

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

template <class Source>
__device__ auto sum_strided(const Source &source, const typename Source::term *terms, int count,
                            int64_t stride) {
    auto sum = Source::Reduction::identity();
#pragma unroll 1
    for (; count > 0; count -= BATCH<Source>) {
        typename Source::term batch[BATCH<Source>];
#pragma unroll
        for (int k = 0; k < BATCH<Source>; k++, terms += stride)
            batch[k] = k < count ? load(terms) : source.padding();
#pragma unroll
        for (const auto &term : batch)
            sum = Source::Reduction::combine(sum, source.lift(term));
    }
    return sum;
}

/* Combines each column of a group. The threads of its first row get the result. */
template <class Reduction, class Partial>
__device__ Partial sum_down_group(Partial sum, int across, int group_threads) {
    __shared__ Partial warp_sums[BLOCK_THREADS];

#pragma unroll 1
    for (int distance = across; distance < min(group_threads, WARP_THREADS); distance *= 2) {
        Partial other = sum;
#pragma unroll
        for (auto &element : other.elements)
            element = __shfl_xor_sync(WHOLE_WARP, element, distance);
        sum = Reduction::combine(sum, other);
    }
    if (group_threads <= WARP_THREADS)
        return sum;
    warp_sums[threadIdx.x] = sum;
    __syncthreads();
    if (static_cast<int>(threadIdx.x & (group_threads - 1)) < across) {
#pragma unroll 1
        for (int offset = WARP_THREADS; offset < group_threads; offset += WARP_THREADS)
            sum = Reduction::combine(sum, warp_sums[threadIdx.x + offset]);
    }
    return sum;
}

template <class Source>
__global__ void __launch_bounds__(BLOCK_THREADS, resident_blocks(5))
    reduce_pieces(Source source, Pass pass) {
    using Reduction = typename Source::Reduction;
    const int across = 1 << pass.across_bits, down = 1 << pass.down_bits;
    const int64_t thread = int64_t{blockIdx.x} * BLOCK_THREADS + threadIdx.x;
    const int own_row = static_cast<int>(threadIdx.x >> pass.across_bits) & (down - 1);

    int64_t segment = thread >> (pass.across_bits + pass.down_bits);
    const int64_t column = take_digit(segment, pass.strips) * across + (thread & (across - 1));
    const int64_t piece = take_digit(segment, pass.pieces);
    const int64_t row = piece * THREAD_ROWS * down + own_row;
    const bool is_used = segment < pass.segment_count && column < pass.width;

    auto sum = Reduction::identity();
    if (is_used && row < pass.length) {
        const auto *terms = static_cast<const typename Source::term *>(pass.terms);
        const int64_t rows_left = (pass.length - row + down - 1) >> pass.down_bits;
        sum =
            sum_strided(source, &terms[(segment * pass.length + row) * pass.width + column],
                        static_cast<int>(min(rows_left, int64_t{THREAD_ROWS})), down * pass.width);
    }
    sum = sum_down_group<Reduction>(sum, across, across * down);
    if (!is_used || own_row != 0)
        return;
    const int64_t place = (segment * pass.pieces + piece) * pass.width + column;
    if (pass.pieces > 1)
        static_cast<typename Reduction::partial *>(pass.results)[place] = sum;
    else
        static_cast<typename Reduction::stored *>(pass.results)[place] =
            source.reduction.finish(sum, pass.segment_length);
}

/* For groups of one thread, which would spend longer finding its place than loading. */
template <class Source>
__global__ void __launch_bounds__(BLOCK_THREADS, resident_blocks(3))
    reduce_short(Source source, Pass pass) {
    using Reduction = typename Source::Reduction;
    using term = typename Source::term;
    const int64_t count = pass.segment_count * pass.width;
    const int64_t first = int64_t{blockIdx.x} * SHORT_SUMS * BLOCK_THREADS + threadIdx.x;

    const term *columns[SHORT_SUMS];
    typename Reduction::partial sums[SHORT_SUMS];
#pragma unroll
    for (int k = 0; k < SHORT_SUMS; k++) {
        int64_t segment = min(first + k * BLOCK_THREADS, count - 1);
        const int64_t column = take_digit(segment, pass.width);
        columns[k] =
            static_cast<const term *>(pass.terms) + segment * pass.length * pass.width + column;
        sums[k] = Reduction::identity();
    }
#pragma unroll 1
    for (int64_t offset = 0; offset < pass.length * pass.width; offset += pass.width) {
        term batch[SHORT_SUMS];
#pragma unroll
        for (int k = 0; k < SHORT_SUMS; k++)
            batch[k] = load(&columns[k][offset]);
#pragma unroll
        for (int k = 0; k < SHORT_SUMS; k++)
            sums[k] = Reduction::combine(sums[k], source.lift(batch[k]));
    }
#pragma unroll
    for (int k = 0; k < SHORT_SUMS; k++)
        if (first + k * BLOCK_THREADS < count)
            static_cast<typename Reduction::stored *>(pass.results)[first + k * BLOCK_THREADS] =
                source.reduction.finish(sums[k], pass.segment_length);
}

size_t pass_bytes(const segsum_call &call, int64_t pieces) {
    return call.segment_count * pieces * call.width * partial_size(call.dtype);
}

/* The passes of one call, each of which reads what the one before has written. */
struct Passes {
    const segsum_call &call;
    Workspace workspace{call.workspace};
    const void *terms = segsum_address(call.values);
    int64_t length = call.segment_length;

    Pass next(int pack_rows, int pack_columns, int batch) {
        Pass pass(call.segment_count, length / pack_rows, call.width / pack_columns, batch);
        pass.terms = terms;
        pass.results = pass.pieces > 1 ? workspace.take(pass_bytes(call, pass.pieces))
                                       : segsum_address(call.output);
        pass.segment_length = call.segment_length;
        terms = pass.results, length = pass.pieces;
        return pass;
    }
};

template <class Source>
cudaError_t launch_pieces(Source source, const Pass &pass) {
    const dim3 grid = blocks_for(pass.segment_count * pass.pieces * pass.strips,
                                 BLOCK_THREADS >> (pass.across_bits + pass.down_bits));
    return launch(reduce_pieces<Source>, {grid, BLOCK_THREADS}, source, pass);
}

template <int ROWS, int COLUMNS, class Each>
cudaError_t run_first_pass(Each each, Passes &passes) {
    using Source = Values<Each, ROWS, COLUMNS>;
    const Pass pass = passes.next(ROWS, COLUMNS, BATCH<Source>);
    if (pass.down_bits > 0)
        return launch_pieces(Source{{each}}, pass);
    const dim3 grid = blocks_for(pass.segment_count * pass.width, SHORT_SUMS * BLOCK_THREADS);
    return launch(reduce_short<Source>, {grid, BLOCK_THREADS}, Source{{each}}, pass);
}

template <class Each>
cudaError_t run_widest_first_pass(Each each, Passes &passes) {
    constexpr int LENGTH = VECTOR_LENGTH<typename Each::stored>;
    const segsum_call &call = passes.call;
    if (is_vector_aligned(segsum_address(call.values))) {
        if (call.width == 1 && call.segment_length % LENGTH == 0)
            return run_first_pass<LENGTH, 1>(each, passes);
        if (call.width % LENGTH == 0 && is_vector_aligned(segsum_address(call.output)))
            return run_first_pass<1, LENGTH>(each, passes);
    }
    return run_first_pass<1, 1>(each, passes);
}

} // namespace

/* For the shortest pieces, since the passes also depend on how the buffers are aligned. */
size_t axis_workspace_size(const segsum_call &call) {
    Workspace workspace;
    for (int64_t length = call.segment_length; length > MIN_PIECE_ROWS;) {
        length = divide_up(length, MIN_PIECE_ROWS);
        workspace.take(pass_bytes(call, length));
    }
    return workspace.used;
}

cudaError_t axis(const segsum_call &call) {
    return with_reduction(call, [&](auto each) {
        using Later = Partials<decltype(each)>;
        Passes passes = {call};
        SEGSUM_CUDA_TRY(run_widest_first_pass(each, passes));
        while (passes.length > 1)
            SEGSUM_CUDA_TRY(launch_pieces(Later{{each}}, passes.next(1, 1, BATCH<Later>)));
        return cudaSuccess;
    });
}
