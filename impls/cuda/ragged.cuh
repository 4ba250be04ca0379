/* Merge-path tiles (see merge_path.cuh), with segments that end where the row splits say. A tile
 * checks the splits that end its segments: they must rise and stay within its rows. The tiles
 * follow each other, so all the splits then rise, and validation reads nothing extra. */
#ifndef CUDA_RAGGED_CUH
#define CUDA_RAGGED_CUH

#include "marks.cuh"

struct Ragged {
    __device__ static IndexRun indices_of(const Tiling &tiling, const Tile &tile) {
        const auto rows = static_cast<unsigned>(tile.row_count);
        return {tiling.indices + tile.first_segment + 1, tile.segment_count, tile.first_row,
                /*range=*/rows + 1, /*closing=*/rows};
    }

    /* For one thread of each tile: what no pair of its indices shows. */
    __device__ static bool has_valid_edges(const Tiling &tiling) {
        return blockIdx.x > 0 ||
               (tiling.indices[0] == 0 && tiling.indices[tiling.segment_count] == tiling.row_count);
    }

    template <class Marks>
    __device__ static bool mark(Marks &marks, int segment, unsigned begin, unsigned end) {
        marks.split(segment + 1) = static_cast<uint16_t>(end);
        if (end > begin)
            marks.ending_with(end - 1) = static_cast<uint16_t>(segment);
        return true;
    }
};

#endif
