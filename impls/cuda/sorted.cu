/* Merge-path tiles (see tile.cuh), with segments that end where the id changes. The segments in a
 * gap are steps of the path like any others, so a wide gap is zeroed by many blocks. */
#include "tile.cuh"

namespace {

struct Ids {
    const int64_t *segment_ids;
    int64_t max_rise; /* from one id to the next */

    __device__ segsum_cut cut(const Tiling &tiling, int64_t step) const {
        return segsum_cut_ids(segment_ids, tiling.segment_count, tiling.row_count, step);
    }

    template <class Ends>
    __device__ bool mark(const Tiling &tiling, const Tile &tile, Ends &ends) const {
        /* The last rows may belong to the segment that this tile leaves open. */
        const int64_t open_id = tile.first_segment + tile.segment_count;
        const int64_t max_id = min(open_id, tiling.segment_count - 1);
        const auto visit = [&](int row, int64_t id, int64_t next) {
            if (id < tile.first_segment || id > max_id || next < id || next - id > max_rise)
                return false;
            if (id != open_id && (next != id || row == tile.row_count - 1))
                ends.mark(row, static_cast<int>(id - tile.first_segment));
            return true;
        };
        const bool has_more = tile.first_row + tile.row_count < tiling.row_count;
        return visit_pairs(segment_ids + tile.first_row, tile.row_count, has_more, visit);
    }
};

} // namespace

cudaError_t sorted(const Device &device, const segsum_call &call) {
    const int64_t max_rise = call.kernel == SEGSUM_SORTED_NO_GAPS ? 1 : INT64_MAX;
    return sum_segments(device, call, Ids{address<int64_t>(call.indices), max_rise});
}
