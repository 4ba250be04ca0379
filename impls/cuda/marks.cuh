/* A tile's indices, turned into one form that says where its segments end. Rows and segments count
 * from the tile's first, and the segment that it leaves open counts as its last. */
#ifndef CUDA_MARKS_CUH
#define CUDA_MARKS_CUH

#include "tiling.cuh"

/* The rows that a block combines, and the segments that end among them. */
struct Tile {
    int64_t first_row, first_segment;
    int row_count, segment_count;
};

/* For a tile of up to STEPS rows and segments. They share one array, from its two ends. After each
 * TEAM_ROWS rows come GAP unused cells, so that neighbouring teams read different banks. */
template <int STEPS, int TEAM_ROWS, int GAP>
struct Marks {
    static constexpr int NONE = UINT16_MAX;
    static constexpr int VECTORS =
        divide_up((STEPS / TEAM_ROWS + 1) * (TEAM_ROWS + GAP) + 4, VECTOR_LENGTH<uint16_t>);
    static constexpr int LAST = VECTORS * VECTOR_LENGTH<uint16_t> - 1;

    alignas(VECTOR_BYTES) uint16_t cells[LAST + 1];

    __device__ void clear() {
#pragma unroll
        for (unsigned first = 0; first < VECTORS; first += BLOCK_THREADS)
            if (first + threadIdx.x < VECTORS)
                reinterpret_cast<uint4 *>(cells)[first + threadIdx.x] = {~0U, ~0U, ~0U, ~0U};
    }

    /* The segment that ends with this row, or NONE. A team's rows follow its first. */
    __device__ uint16_t &ending_with(unsigned row) {
        return cells[row + row / TEAM_ROWS * GAP];
    }

    /* The segment's first row. It may be NONE between two empty segments. */
    __device__ uint16_t &split(unsigned segment) {
        return cells[LAST - segment];
    }

    __device__ int count(int segment) {
        const int begin = segment == 0 ? 0 : split(segment), end = split(segment + 1);
        return begin == NONE || end == NONE ? 0 : end - begin;
    }
};

/* The indices of a tile, which count from `base`. They must rise, and stay below `range`. */
struct IndexRun {
    const int64_t *indices;
    int count;
    int64_t base;
    unsigned range;
    unsigned closing; /* stands for one more index after the last; at least range - 1 */

    __device__ int64_t load(int i) const { return i < count ? __ldg(&indices[i]) : 0; }

    /* An index that is out of range, on either side, comes out above `closing`: so out of order. */
    __device__ unsigned local(int i, int64_t loaded) const {
        const uint64_t offset = static_cast<uint64_t>(loaded) - base;
        return i >= count ? closing : offset < range ? static_cast<unsigned>(offset) : closing + 1;
    }
};

/* Indices that a thread has in flight. */
constexpr int INDEX_BATCH = 4;

/* Shares out visit(i, previous, index) for each i from 0 to run.count, and returns whether this
 * thread's indices were in order and its visits content. Spare lanes repeat the first or the last
 * index, after itself.
 *
 * Each index is loaded once: a warp takes a stretch of them, and a lane asks its neighbour. */
template <class Visit>
__device__ bool visit_in_order(const IndexRun &run, Visit visit) {
    constexpr int BATCH_LENGTH = INDEX_BATCH * WARP_THREADS;
    const int lane = static_cast<int>(threadIdx.x % WARP_THREADS);
    const int shift = place_in_sector(run.indices);
    const int stretch = ((shift + run.count) / (BLOCK_WARPS * BATCH_LENGTH) + 1) * BATCH_LENGTH;
    const int begin = static_cast<int>(threadIdx.x / WARP_THREADS) * stretch - shift;
    const int end = min(begin + stretch, run.count + 1);

    bool valid = true;
    unsigned carried = begin > 0 ? run.local(begin - 1, run.load(begin - 1)) : 0;
#pragma unroll 1
    for (int first = begin; first < end; first += BATCH_LENGTH) {
        int places[INDEX_BATCH];
        int64_t loaded[INDEX_BATCH];
#pragma unroll
        for (int k = 0; k < INDEX_BATCH; k++) {
            places[k] = min(max(first + k * WARP_THREADS + lane, 0), run.count);
            loaded[k] = run.load(places[k]);
        }
#pragma unroll
        for (int k = 0; k < INDEX_BATCH; k++) {
            const unsigned index = run.local(places[k], loaded[k]);
            const unsigned rotated = __shfl_sync(WHOLE_WARP, index, lane - 1);
            const unsigned previous = lane == 0 ? carried : rotated;
            carried = rotated; /* lane 0 has the last lane's */
            valid &= visit(places[k], previous, index) && previous <= index;
        }
    }
    return valid;
}

#endif
