/* The indices of one tile, and the loop that shares them out among its block. */
#ifndef CUDA_INDEX_RUN_CUH
#define CUDA_INDEX_RUN_CUH

#include "indices.cuh"

/* `count` indices from `offset` on. Less `base`, each must lie below `range`, and they must not
 * fall. The run is read as if 0 came before it and `closing` after it. */
struct IndexRun {
    static constexpr unsigned OUT_OF_RANGE = UINT32_MAX;

    int64_t offset;
    int count;
    int64_t base;
    unsigned range, closing;

    __device__ unsigned local_index(int place, int64_t loaded) const {
        const uint64_t index = static_cast<uint64_t>(loaded) - base; /* huge if below `base` */
        const unsigned checked = index < range ? static_cast<unsigned>(index) : OUT_OF_RANGE;
        return place < 0 ? 0 : place < count ? checked : closing;
    }
};

/* Indices that a thread has in flight. */
constexpr int INDEX_BATCH = 4;

/* For every thread of the block. Calls visit(place, previous, index) once for each valid index of
 * the run, and for its closing. Returns whether this thread's were valid, and its visits true.
 *
 * A lane loads one index, and has the previous one from its neighbour. Lane 0 has no neighbour, so
 * it only serves lane 1, and the warps overlap by one place. */
template <class Visit>
__device__ bool visit_pairs(segsum_indices indices, const IndexRun &run, Visit visit) {
    constexpr int WARP_PAIRS = WARP_THREADS - 1, BLOCK_PAIRS = BLOCK_WARPS * WARP_PAIRS;
    const int warp = static_cast<int>(threadIdx.x / WARP_THREADS);
    const int lane = static_cast<int>(threadIdx.x % WARP_THREADS);

    bool valid = true;
#pragma unroll 1
    for (int first = warp * WARP_PAIRS; first <= run.count; first += INDEX_BATCH * BLOCK_PAIRS) {
        int64_t loaded[INDEX_BATCH];
        load_indices(loaded, indices, run.offset, run.count, first + lane - 1, BLOCK_PAIRS);
#pragma unroll
        for (int k = 0; k < INDEX_BATCH; k++) {
            const int place = first + lane - 1 + k * BLOCK_PAIRS;
            const unsigned index = run.local_index(place, loaded[k]);
            const unsigned previous = __shfl_up_sync(WHOLE_WARP, index, 1);
            if (lane > 0 && place <= run.count)
                valid &= previous <= index && index != IndexRun::OUT_OF_RANGE &&
                         visit(place, previous, index);
        }
    }
    return valid;
}

#endif
