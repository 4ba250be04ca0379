/* Rows and Sums (see merge_path.cuh) for wide rows. A team's row is whole sectors, so it goes from
 * global memory straight into registers, and a finished segment straight back. Where the rows allow
 * it, a thread's column is a vector of elements (pack.cuh). */
#ifndef CUDA_WIDE_CUH
#define CUDA_WIDE_CUH

#include "merge_path.cuh"
#include "pack.cuh"

/* The rows that a team has in flight.  */
constexpr int WIDE_BATCH = 6;
/* Of a tile: a batch for each team, even if a team is one thread. */
constexpr int MAX_WIDE_STEPS = BLOCK_THREADS * WIDE_BATCH;

template <class Reduction>
struct DirectRows {
    using stored = typename Reduction::stored;
    static constexpr int BATCH = WIDE_BATCH, MAX_STEPS = MAX_WIDE_STEPS;
    /* The most that leave a thread the registers for its batch. */
    static constexpr int RESIDENT_BLOCKS =
        sizeof(stored) < VECTOR_BYTES || sizeof(stored::elements[0]) == 4 ? 4 : 3;

    const stored *column; /* the thread's own, in row 0 */
    int64_t width, first_term;

    __device__ static TileShape with_constants(const TileShape &shape) { return shape; }

    __device__ DirectRows(const Buffers &buffers, const Tiling &tiling, const Tile &tile,
                          const Seat &seat)
        : column(static_cast<const stored *>(buffers.values) + seat.column),
          width(tiling.shape.teams.width), first_term(tile.first_term) {}

    __device__ bool wait() const { return true; }

    __device__ Batch<Reduction, BATCH> load(int first, int end) const {
        Batch<Reduction, BATCH> batch = {};
        const stored *row = column + (first_term + first) * width;
#pragma unroll
        for (int k = 0; k < BATCH; k++, row += width)
            if (first + k < end)
                batch.rows[k] = ::load(row);
        return batch;
    }
};

template <class Reduction>
struct DirectSums {
    using partial = typename Reduction::partial;

    const TileOutput<Reduction> &output;
    const Seat &seat;

    /* Written once and read once, so it need not take registers from the batch. */
    __device__ partial &head(int /*segment*/) const {
        __shared__ partial heads[BLOCK_THREADS];
        return heads[threadIdx.x];
    }

    __device__ void put(int segment, const partial &sum) const {
        output.write(segment, seat.column, sum);
    }

    /* Only the empty segments are left, and the teams take them in turn. */
    __device__ void flush() const {
        const int last = seat.is_used ? output.tile.segment_count : -1;
#pragma unroll 1
        for (int segment = seat.team; segment <= last;
             segment += output.tiling.shape.teams.per_block)
            if (output.marks.term_count(segment) == 0)
                put(segment, Reduction::identity());
    }
};

#endif
