/* Merge-path tiles (see tile.cuh), with segments that end where the row splits say. Each split is
 * checked by the tile that writes its segment, so validation reads nothing extra. */
#include "tile.cuh"

namespace {

struct Splits {
    const int64_t *row_splits;

    __device__ segsum_cut cut(const Tiling &tiling, int64_t step) const {
        return segsum_cut_splits(row_splits, tiling.segment_count, tiling.row_count, step);
    }

    template <class Ends>
    __device__ bool mark(const Tiling &tiling, const Tile &tile, Ends &ends) const {
        if (blockIdx.x == 0 && threadIdx.x == 0 &&
            (row_splits[0] != 0 || row_splits[tiling.segment_count] != tiling.row_count))
            return false;
        const auto visit = [&](int segment, int64_t begin, int64_t end) {
            if (end < begin || end < tile.first_row || end > tile.first_row + tile.row_count)
                return false;
            /* A segment with no row in this tile stays unmarked, and is written as 0. */
            if (end > begin && end > tile.first_row)
                ends.mark(static_cast<unsigned>(end - tile.first_row - 1), segment);
            return true;
        };
        return visit_pairs(row_splits + tile.first_segment, tile.segment_count, true, visit);
    }
};

} // namespace

cudaError_t ragged(const Device &device, const segsum_call &call) {
    return sum_segments(device, call, Splits{address<int64_t>(call.indices)});
}
