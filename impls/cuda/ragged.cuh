/* Boundaries (see boundaries.cuh) that row splits give, as a bag's do too. A tile checks the splits
 * that end its segments: they must not fall, and must stay within its terms. The tiles follow each
 * other, so no split then falls, and validation reads nothing extra. */
#ifndef CUDA_RAGGED_CUH
#define CUDA_RAGGED_CUH

#include "index_run.cuh"
#include "marks.cuh"
#include "tiling.cuh"

struct Ragged {
    const Tiling &tiling;

    __device__ bool ends_by(int64_t segment, int64_t term) const {
        return tiling.index(segment + 1) <= term;
    }

    __device__ bool mark_ends(const Tile &tile, const Marks &marks) const {
        /* The open segment closes the run: as far as this tile knows, it ends with the tile. */
        const auto terms = static_cast<unsigned>(tile.term_count);
        const IndexRun ends = {tile.first_segment + 1, tile.segment_count, /*base=*/tile.first_term,
                               /*range=*/terms + 1, /*closing=*/terms};
        return visit_pairs(tiling.indices, ends, [&](int segment, unsigned begin, unsigned end) {
            marks.start_of(segment + 1) = static_cast<uint16_t>(end);
            if (end > begin)
                marks.ending_with(end - 1) = static_cast<uint16_t>(segment);
            return true;
        });
    }

    __device__ bool has_valid_edges(const Tile &tile) const {
        return tile.number > 0 ||
               (tiling.index(0) == 0 && tiling.index(tiling.segment_count) == tiling.term_count);
    }
};

#endif
