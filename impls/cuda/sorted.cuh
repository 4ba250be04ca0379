/* Boundaries (see boundaries.cuh) that lie where the id changes. The segments in a gap are steps of
 * the path like any others, so a wide gap is filled by many blocks. A tile's ids must not fall, and
 * must stay among its segments, which puts all the ids in order. */
#ifndef CUDA_SORTED_CUH
#define CUDA_SORTED_CUH

#include "index_run.cuh"
#include "marks.cuh"
#include "tiling.cuh"

struct Sorted {
    const Tiling &tiling;

    __device__ bool allows_gaps() const { return tiling.kernel != SEGSUM_SORTED_NO_GAPS; }

    __device__ bool ends_by(int64_t segment, int64_t term) const {
        return tiling.index(term) > segment;
    }

    __device__ bool mark_ends(const Tile &tile, const Marks &marks) const {
        /* Only the call's last tile leaves no segment open. An id above all closes the run. */
        const bool has_open = tile.first_segment + tile.segment_count < tiling.segment_count;
        const auto range = static_cast<unsigned>(tile.segment_count + has_open);
        const IndexRun ids = {tile.first_term, tile.term_count, /*base=*/tile.first_segment, range,
                              /*closing=*/range};
        return visit_pairs(tiling.indices, ids, [&](int term, unsigned previous, unsigned id) {
            if (id == previous)
                return true;
            /* `previous` ends here and `id` starts here. Any segments between stay empty. */
            marks.start_of(previous + 1) = marks.start_of(id) = static_cast<uint16_t>(term);
            if (term == 0)
                return true;
            marks.ending_with(term - 1) = static_cast<uint16_t>(previous);
            return allows_gaps() || id == previous + 1 || term == tile.term_count;
        });
    }

    __device__ bool has_valid_edges(const Tile &tile) const {
        if (allows_gaps() || tile.first_term == 0 || tile.term_count == 0)
            return true;
        const auto first = static_cast<uint64_t>(tiling.index(tile.first_term));
        return first - static_cast<uint64_t>(tiling.index(tile.first_term - 1)) <= 1;
    }
};

#endif
