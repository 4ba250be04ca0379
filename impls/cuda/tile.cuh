/* The kernel that ragged and sorted share. A block takes one tile (see tiling.cuh), and:
 *
 *   1. starts copying the tile's rows into shared memory;
 *   2. meanwhile reads its indices, validates them, and marks each row that ends a segment;
 *   3. has each team add up a few consecutive rows, and joins the teams with a scan;
 *   4. writes the finished segments side by side, and leaves the rest as a carry.
 *
 * So global memory is read and written once and in order, whatever the segments' lengths. The two
 * kernels differ only in their `Boundaries`, which has:
 *
 *   segsum_cut cut(tiling, step)             where the merge path is after `step` steps
 *   bool mark(tiling, tile, segment_ends)    step 2, for every thread; false for a bad index */
#ifndef CUDA_TILE_CUH
#define CUDA_TILE_CUH

#include "tiling.cuh"

#include <cuda_pipeline_primitives.h>

/* Index pairs that a thread has in flight: one round covers segments of three rows or more. */
constexpr int INDEX_BATCH = 4;

/* The rows that a block adds and the segments that it writes. */
struct Tile {
    int64_t first_row, first_segment;
    int row_count, segment_count;
};

/* Where a tile's segments end. Rows and segments count from the tile's first. */
template <int TEAM_ROWS>
struct SegmentEnds {
    static constexpr uint16_t NO_ROW = UINT16_MAX;

    unsigned team_bits[BLOCK_THREADS];             /* for each row, whether a segment ends there */
    uint16_t last_rows[BLOCK_THREADS * TEAM_ROWS]; /* for each segment */

    __device__ void clear(int segment_count) {
        team_bits[threadIdx.x] = 0;
#pragma unroll 1
        for (int i = static_cast<int>(threadIdx.x); i < segment_count; i += BLOCK_THREADS)
            last_rows[i] = NO_ROW;
    }

    /* Ids that decrease can mark a segment twice, but then the marks are never read. */
    __device__ void mark(unsigned row, int segment) {
        atomicOr(&team_bits[row / TEAM_ROWS], 1U << row % TEAM_ROWS);
        last_rows[segment] = static_cast<uint16_t>(row);
    }
};

/* Shares out visit(i, indices[i], indices[i + 1]) for i below `count`, and returns whether all of
 * this thread's visits were content. Where `has_more` is false the last index follows itself. */
template <class Visit>
__device__ bool visit_pairs(const int64_t *indices, int count, bool has_more, Visit visit) {
    const int last = has_more ? count : count - 1;
    bool valid = true;
    for (int start = static_cast<int>(threadIdx.x); start < count;
         start += INDEX_BATCH * BLOCK_THREADS) {
        int64_t index[INDEX_BATCH], next[INDEX_BATCH];
#pragma unroll
        for (int k = 0; k < INDEX_BATCH; k++) {
            index[k] = __ldg(&indices[min(start + k * BLOCK_THREADS, last)]);
            next[k] = __ldg(&indices[min(start + k * BLOCK_THREADS + 1, last)]);
        }
#pragma unroll
        for (int k = 0; k < INDEX_BATCH; k++)
            if (start + k * BLOCK_THREADS < count)
                valid &= visit(start + k * BLOCK_THREADS, index[k], next[k]);
    }
    return valid;
}

/* Starts copying consecutive elements into `storage`, a vector at a time, and returns where they
 * will be: shifted, so that a vector which is aligned in global memory is aligned there too. */
template <class T>
__device__ T *start_copying_run(T *storage, const T *from, int count) {
    constexpr int LENGTH = VECTOR_LENGTH<T>;
    constexpr int ROUNDS = divide_up(team_rows(sizeof(T)), LENGTH);
    const int thread = static_cast<int>(threadIdx.x);
    const int shift = reinterpret_cast<uintptr_t>(from) % VECTOR_BYTES / sizeof(T);
    const int head = min(count, (LENGTH - shift) % LENGTH);
    const int tail = count - (count - head) % LENGTH;
    T *to = storage + shift;

#pragma unroll
    for (int round = 0; round < ROUNDS; round++) {
        const int i = head + (round * BLOCK_THREADS + thread) * LENGTH;
        if (i < tail)
            __pipeline_memcpy_async(&to[i], &from[i], VECTOR_BYTES);
    }
    const int loose = thread < head ? thread : tail + thread - head;
    if (loose < count)
        __pipeline_memcpy_async(&to[loose], &from[loose], sizeof(T));
    return to;
}

/* Starts copying the block's strip of the tile's rows, and returns where it will be, packed. */
template <class T>
__device__ T *start_copying_rows(T *storage, const T *values, const Strips &strips,
                                 const Seat &seat, const Tile &tile) {
    const T *from = values + tile.first_row * strips.width;
    if (strips.count == 1)
        return start_copying_run(storage, from, tile.row_count * strips.columns);

    constexpr int TEAM_ROWS = team_rows(sizeof(T));
    const int first = seat.team * TEAM_ROWS;
    const int own_count = seat.is_used ? tile.row_count - first : 0;
    T *to = storage + first * strips.columns + seat.column;
    from += first * strips.width + seat.data_column;
#pragma unroll
    for (int k = 0; k < TEAM_ROWS; k++, to += strips.columns, from += strips.width)
        if (k < own_count)
            __pipeline_memcpy_async(to, from, sizeof(T));
    return storage;
}

/* Replaces each of the team's rows that ends a segment with that segment's sum in this tile. `rows`
 * points at the thread's column. Returns the sum that is still open after the team's rows. */
template <int TEAM_ROWS, class T>
__device__ T sum_in_place(T *rows, int row_count, unsigned end_bits, const Strips &strips,
                          const Seat &seat) {
    T *own = rows + seat.team * TEAM_ROWS * strips.columns;
    const int own_count = seat.is_used ? row_count - seat.team * TEAM_ROWS : 0;

    /* All the loads first: the compiler cannot tell that they may pass the stores. */
    T terms[TEAM_ROWS];
#pragma unroll
    for (int k = 0; k < TEAM_ROWS; k++)
        terms[k] = k < own_count ? own[k * strips.columns] : 0;
    T tail = 0;
#pragma unroll
    for (int k = 0; k < TEAM_ROWS; k++) {
        tail += terms[k];
        if (end_bits >> k & 1) {
            own[k * strips.columns] = tail;
            tail = 0;
        }
    }

    const T before = open_sum_before(strips, seat, end_bits != 0, tail);
    if (end_bits == 0)
        return before + tail;
    own[(__ffs(end_bits) - 1) * strips.columns] += before;
    return tail;
}

/* With WIDTH_ONE the compiler folds away everything to do with strips and columns. */
template <class T, bool WIDTH_ONE, class Boundaries>
__global__ void __launch_bounds__(BLOCK_THREADS, resident_blocks(WIDTH_ONE ? 6 : 5))
    sum_tiles(Tiling tiling, Boundaries boundaries, const T *values, T *output, int *invalid) {
    constexpr int TEAM_ROWS = team_rows(sizeof(T));
    __shared__ __align__(VECTOR_BYTES) T storage[BLOCK_THREADS * TEAM_ROWS + VECTOR_LENGTH<T>];
    __shared__ SegmentEnds<TEAM_ROWS> ends;

    const Strips strips = WIDTH_ONE ? Strips(1) : tiling.strips;
    const Seat seat(strips);
    const segsum_cut begin = tiling.cut_before(seat.part), end = tiling.cut_before(seat.part + 1);
    if (end.row < begin.row || end.segment < begin.segment) {
        *invalid = 1;
        return;
    }
    const Tile tile = {begin.row, begin.segment, static_cast<int>(end.row - begin.row),
                       static_cast<int>(end.segment - begin.segment)};

    T *rows = start_copying_rows(storage, values, strips, seat, tile) + seat.column;
    __pipeline_commit();
    ends.clear(tile.segment_count);
    __syncthreads();

    const bool valid = boundaries.mark(tiling, tile, ends);
    __pipeline_wait_prior(0);
    if (__syncthreads_or(!valid)) {
        *invalid = 1;
        return;
    }

    const unsigned end_bits = seat.is_used ? ends.team_bits[seat.team] : 0;
    const T open_sum = sum_in_place<TEAM_ROWS>(rows, tile.row_count, end_bits, strips, seat);
    __syncthreads();

    if (!seat.is_used)
        return;
    if (seat.team == strips.block_teams() - 1)
        static_cast<T *>(tiling.carries)[seat.part * strips.width + seat.data_column] = open_sum;
#pragma unroll 1
    for (int segment = seat.team; segment < tile.segment_count; segment += strips.block_teams()) {
        const int row = ends.last_rows[segment];
        output[(tile.first_segment + segment) * strips.width + seat.data_column] =
            row == ends.NO_ROW ? 0 : rows[row * strips.columns];
    }
}

/* A launch of its own, so that no block of sum_tiles() idles through a binary search. */
template <class Boundaries>
__global__ void __launch_bounds__(BLOCK_THREADS) find_cuts(Tiling tiling, Boundaries boundaries) {
    const int64_t tile = int64_t{blockIdx.x} * BLOCK_THREADS + threadIdx.x + 1;
    if (tile < tiling.tile_count)
        tiling.cuts[tile] = boundaries.cut(tiling, tile * tiling.tile_steps);
}

template <class Boundaries>
cudaError_t sum_segments(const Device &device, const segsum_call &call, Boundaries boundaries) {
    Tiling tiling(call);
    tiling.place_in(call.workspace);
    SEGSUM_CUDA_TRY(launch(find_cuts<Boundaries>,
                           {blocks_for(tiling.tile_count - 1, BLOCK_THREADS), BLOCK_THREADS},
                           tiling, boundaries));
    SEGSUM_CUDA_TRY(with_value_type(call.dtype, [&](auto zero) {
        using T = decltype(zero);
        return launch(
            call.width == 1 ? sum_tiles<T, true, Boundaries> : sum_tiles<T, false, Boundaries>,
            {blocks_for(tiling.tile_count * tiling.strips.count), BLOCK_THREADS}, tiling,
            boundaries, address<T>(call.values), address<T>(call.output), device.invalid_index);
    }));
    return add_carries(tiling, call);
}

#endif
