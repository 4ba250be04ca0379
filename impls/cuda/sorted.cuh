/* Merge-path tiles (see merge_path.cuh), with segments that end where the id changes. The segments
 * in a gap are steps of the path like any others, so a wide gap is filled by many blocks. A tile's
 * ids must rise and stay among its segments, which puts all the ids in order. */
#ifndef CUDA_SORTED_CUH
#define CUDA_SORTED_CUH

#include "marks.cuh"

struct Sorted {
    __device__ static IndexRun indices_of(const Tiling &tiling, const Tile &tile) {
        /* The last rows may belong to the segment that the tile leaves open, if there is one. */
        const bool has_open = tile.first_segment + tile.segment_count < tiling.segment_count;
        const auto range = static_cast<unsigned>(tile.segment_count + has_open);
        return {tiling.indices + tile.first_row, tile.row_count, tile.first_segment, range,
                /*closing=*/range};
    }

    /* For one thread of each tile: what no pair of its indices shows. */
    __device__ static bool has_valid_edges(const Tiling &tiling, const Tile &tile) {
        if (tiling.kernel != SEGSUM_SORTED_NO_GAPS || tile.first_row == 0 || tile.row_count == 0)
            return true;
        const int64_t *first = tiling.indices + tile.first_row;
        return static_cast<uint64_t>(first[0]) - static_cast<uint64_t>(first[-1]) <= 1;
    }

    template <class Marks>
    __device__ static bool mark(Marks &marks, const Tiling &tiling, const IndexRun &ids, int row,
                                unsigned previous, unsigned id) {
        if (id == previous)
            return true;
        marks.split(previous + 1) = marks.split(id) = static_cast<uint16_t>(row);
        if (row == 0)
            return true;
        marks.ending_with(row - 1) = static_cast<uint16_t>(previous);
        return tiling.kernel != SEGSUM_SORTED_NO_GAPS || id == previous + 1 || row == ids.count;
    }
};

#endif
