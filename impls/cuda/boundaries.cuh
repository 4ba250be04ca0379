/* Finding a tile and marking its segments, which is all that ragged and sorted differ in. Each is a
 * policy with three functions:
 *
 *   ends_by(segment, term)   whether all of the segment lies before that term
 *   mark_ends(tile, marks)   for every thread of the block; false if it met an invalid index
 *   has_valid_edges(tile)    for one thread: what no pair of the tile's own indices shows */
#ifndef CUDA_BOUNDARIES_CUH
#define CUDA_BOUNDARIES_CUH

#include "ragged.cuh"
#include "relaxed.cuh"
#include "sorted.cuh"

/* Chosen as the kernel runs: a template parameter would double the builds. */
template <class Function>
__device__ auto with_boundaries(const Tiling &tiling, Function function) {
    const bool has_splits = tiling.kernel & (SEGSUM_RAGGED | SEGSUM_BAG);
    return has_splits ? function(Ragged{tiling}) : function(Sorted{tiling});
}

/* Lanes that share a search. Each round waits for memory, so they try a place each, and leave one
 * part in SEARCH_LANES + 1 for the next round where a binary search would leave a half. */
constexpr int SEARCH_LANES = 16;

/* Where a tile starts, for the whole warp. Finishing segments 0 to s takes s + 1 steps, so they are
 * finished before `step` if they end within the step - s - 1 terms that this leaves. That holds up
 * to some s and not after it, which is what the search finds.
 *
 * On invalid indices the cuts stay in bounds, but need not be in order. */
__device__ inline Cut search_cut(const Tiling &tiling, int64_t tile) {
    const int64_t step = min(tile * tiling.tile_steps, tiling.term_count + tiling.segment_count);
    const unsigned place = threadIdx.x % SEARCH_LANES;
    const unsigned searchers = ((1U << SEARCH_LANES) - 1) << (threadIdx.x % WARP_THREADS - place);

    int64_t low = max(step - tiling.term_count, int64_t{0}), high = min(step, tiling.segment_count);
    while (__any_sync(WHOLE_WARP, low < high)) {
        /* Each lane tries the last segment of one stride. */
        const auto stride =
            static_cast<int64_t>(static_cast<uint64_t>(high - low) / (SEARCH_LANES + 1)) + 1;
        const int64_t segment = low + (place + 1) * stride - 1;
        const bool is_finished = segment < high && with_boundaries(tiling, [&](auto boundaries) {
                                     return boundaries.ends_by(segment, step - segment - 1);
                                 });
        low += __popc(__ballot_sync(WHOLE_WARP, is_finished) & searchers) * stride;
        high = min(high, low + stride - 1);
    }
    return {low, step - low};
}

/* For every thread of the block, and a barrier. Cuts that are out of order give an empty tile. */
__device__ inline Tile find_tile(const Tiling &tiling, int64_t number) {
    __shared__ Cut cuts[2];
    if (tiling.cuts) {
        if (threadIdx.x < 2)
            cuts[threadIdx.x] = tiling.cuts[number + threadIdx.x];
    } else if (threadIdx.x < WARP_THREADS) {
        static_assert(2 * SEARCH_LANES == WARP_THREADS, "one warp finds both cuts");
        const Cut cut = search_cut(tiling, number + threadIdx.x / SEARCH_LANES);
        if (threadIdx.x % SEARCH_LANES == 0)
            cuts[threadIdx.x / SEARCH_LANES] = cut;
    }
    __syncthreads();

    const Cut begin = cuts[0], end = cuts[1];
    if (end.term < begin.term || end.segment < begin.segment) {
        raise_flag(tiling.invalid);
        return {number};
    }
    return {number, begin.term, begin.segment, static_cast<int>(end.term - begin.term),
            static_cast<int>(end.segment - begin.segment)};
}

/* For every thread of the block. Returns whether this one's indices were valid. */
__device__ inline bool mark_ends(const Tiling &tiling, const Tile &tile, const Marks &marks) {
    return with_boundaries(tiling, [&](auto boundaries) {
        /* The last thread is the likeliest to have no other index to wait for. */
        const bool valid = threadIdx.x != BLOCK_THREADS - 1 || boundaries.has_valid_edges(tile);
        return boundaries.mark_ends(tile, marks) && valid;
    });
}

#endif
