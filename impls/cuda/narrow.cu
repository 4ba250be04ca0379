/* Rows and Sums (see merge_path.cuh) for narrow rows. A team's own terms are only a few bytes of
 * each sector that it would touch, and so are its results. So both pass through shared memory: the
 * block copies the tile's rows there in order, and writes its segments out from there in order. */
#include "merge_path.cuh"
#include "reduction.cuh"

#include <cuda_pipeline_primitives.h>

namespace {

/* A team's terms are one batch, of about 90 bytes of partials: five tiles and their marks then fit
 * a multiprocessor. Neighbouring teams read at the same time, a batch apart. They use different
 * banks if that is an odd number of words, or of 8-byte elements, as no odd number shares a factor
 * with the 32 banks. */
__host__ __device__ constexpr int batch_of(size_t element_bytes) {
    return element_bytes == 2 ? 22 : element_bytes == 4 ? 23 : 11;
}

/* Starts copying `count` elements into `storage`, and returns where they will be. A copy of a
 * vector must be aligned at both ends, so they go as far past a vector's start as `from` lies. */
template <class T>
__device__ const T *start_copying(T *storage, const T *from, int count) {
    constexpr int LENGTH = VECTOR_LENGTH<T>;
    const auto skew =
        static_cast<int>(reinterpret_cast<uintptr_t>(from) % VECTOR_BYTES / sizeof(T));
    T *to = storage + skew;

    /* Whole vectors, from `begin` up to `end`. */
    const int thread = static_cast<int>(threadIdx.x);
    const int begin = min(count, (LENGTH - skew) % LENGTH), end = count - (count - begin) % LENGTH;
#pragma unroll 1
    for (int i = begin + thread * LENGTH; i < end; i += BLOCK_THREADS * LENGTH)
        __pipeline_memcpy_async(&to[i], &from[i], VECTOR_BYTES);
    __pipeline_commit();

    /* The few elements on either side, one to a thread. */
    const int loose = thread < begin ? thread : end + thread - begin;
    if (loose < count)
        to[loose] = from[loose];
    return to;
}

/* The tile in shared memory: its rows, a spare batch of rows for the last team to read on into, and
 * then a row of sums for each segment. With WIDTH_ONE the compiler folds away all that has to do
 * with columns. */
template <class Reduction, bool WIDTH_ONE>
struct Stage {
    using stored = typename Reduction::stored;
    using partial = typename Reduction::partial;
    static constexpr int BATCH = batch_of(sizeof(stored));
    static constexpr int MAX_WIDTH = WIDTH_ONE ? 1 : WARP_THREADS;
    static constexpr int MAX_SKEW = VECTOR_LENGTH<partial>;

    __device__ static partial *storage() {
        /* The steps fill at most a batch for each thread, and the open segment is no step. */
        constexpr int STEPS = BLOCK_THREADS * BATCH, SPARE = BATCH * MAX_WIDTH, OPEN = MAX_WIDTH;
        __shared__ __align__(VECTOR_BYTES) partial elements[MAX_SKEW + STEPS + SPARE + OPEN];
        return elements;
    }

    __device__ static stored *rows() { return reinterpret_cast<stored *>(storage()); }
    __device__ static partial *sums(const Tile &tile, int width) {
        return storage() + MAX_SKEW + (tile.term_count + BATCH) * width;
    }
};

template <class Reduction, bool WIDTH_ONE>
struct StagedRows {
    using stored = typename Reduction::stored;
    static constexpr int BATCH = Stage<Reduction, WIDTH_ONE>::BATCH;
    static constexpr int MAX_STEPS = BLOCK_THREADS * BATCH;
    /* The most that leave a thread the registers for its batch. */
    static constexpr int RESIDENT_BLOCKS = sizeof(stored) == 4 ? 5 : 4;

    int width;
    const stored *column; /* the thread's own, in shared memory */

    __device__ static TileShape with_constants(const TileShape &shape) {
        return {WIDTH_ONE ? Teams(1) : shape.teams, BATCH};
    }

    /* The copy runs while the block reads the indices. */
    __device__ StagedRows(const Buffers &buffers, const Tiling &tiling, const Tile &tile,
                          const Seat &seat)
        : width(tiling.shape.teams.columns),
          column(
              start_copying(Stage<Reduction, WIDTH_ONE>::rows(),
                            static_cast<const stored *>(buffers.values) + tile.first_term * width,
                            tile.term_count * width) +
              seat.strip_column) {}

    __device__ bool wait() const {
        __pipeline_wait_prior(0);
        return true;
    }

    __device__ Batch<Reduction, BATCH> load(int first, int /*end*/) const {
        Batch<Reduction, BATCH> batch;
#pragma unroll
        for (int k = 0; k < BATCH; k++)
            batch.rows[k] = column[(first + k) * width];
        return batch;
    }
};

template <class Reduction, bool WIDTH_ONE>
struct StagedSums {
    using partial = typename Reduction::partial;

    const TileOutput<Reduction> &output;
    const Seat &seat;
    int width = output.tiling.shape.teams.columns;
    partial *sums = Stage<Reduction, WIDTH_ONE>::sums(output.tile, width);

    /* A head waits in its segment's own place. */
    __device__ partial &head(int segment) const {
        return sums[segment * width + seat.strip_column];
    }
    __device__ void put(int segment, const partial &sum) const { head(segment) = sum; }

    __device__ void flush() const {
        __syncthreads();
        const int count = (output.tile.segment_count + 1) * width;
#pragma unroll 1
        for (int i = static_cast<int>(threadIdx.x); i < count; i += BLOCK_THREADS) {
            const int segment = i / width;
            const bool is_empty = output.marks.term_count(segment) == 0;
            output.write(segment, i - segment * width, is_empty ? Reduction::identity() : sums[i]);
        }
    }
};

template <bool WIDTH_ONE, class Reduction>
cudaError_t launch_narrow(Reduction reduction, const segsum_call &call, const Tiling &tiling) {
    return launch(
        reduce_tile<Reduction, StagedRows<Reduction, WIDTH_ONE>, StagedSums<Reduction, WIDTH_ONE>>,
        {tiling.grid(), BLOCK_THREADS}, reduction, tiling, Buffers(call));
}

} // namespace

TileShape narrow_shape(const segsum_call &call) {
    return {Teams(call.width), batch_of(segsum_element_size(call.dtype))};
}

cudaError_t reduce_narrow_tiles(const segsum_call &call, const Tiling &tiling) {
    return with_reduction(call, [&](auto reduction) {
        return call.width == 1 ? launch_narrow<true>(reduction, call, tiling)
                               : launch_narrow<false>(reduction, call, tiling);
    });
}
