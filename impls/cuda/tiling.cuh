/* Ragged and sorted cut rows and segments together (merge path) into tiles of equal size, so a tile
 * costs the same whether it holds part of one giant segment or thousands of empty ones. The cuts
 * depend on the call alone, never on the device. */
#ifndef CUDA_TILING_CUH
#define CUDA_TILING_CUH

#include "teams.cuh"

#include <segsum/sdk/merge_path.h>

/* 15 rows of 4 bytes or 7 of 8, which makes a tile about 15 KiB. The counts are odd so that
 * neighbouring teams read different banks of shared memory. */
__host__ __device__ constexpr int team_rows(size_t element_size) {
    return static_cast<int>(60 / element_size);
}

struct Tiling {
    int64_t row_count, segment_count;
    Strips strips;
    size_t element_size;
    int tile_steps; /* rows plus segments */
    int64_t tile_count;

    /* In the workspace: where each tile starts, then one row of carries for each. */
    segsum_cut *cuts = nullptr;
    void *carries = nullptr;

    explicit Tiling(const segsum_call &call)
        : row_count(call.row_count), segment_count(call.segment_count), strips(call.width),
          element_size(segsum_element_size(call.dtype)),
          tile_steps(strips.block_teams() * team_rows(element_size)),
          tile_count(divide_up(row_count + segment_count, tile_steps)) {}

    size_t workspace_size() const {
        /* Each level of carries is at most half as long as the one before. */
        return tile_count * (sizeof(segsum_cut) + 2 * strips.width * element_size);
    }

    void place_in(const segsum_buffer *workspace) {
        cuts = address<segsum_cut>(workspace);
        carries = cuts + tile_count;
    }

    /* The two ends need no search, which leaves a call of one tile with a single launch. */
    __device__ segsum_cut cut_before(int64_t tile) const {
        if (tile == 0)
            return {0, 0};
        return tile < tile_count ? cuts[tile] : segsum_cut{segment_count, row_count};
    }
};

/* Adds what each tile holds of its unfinished segment to the output. */
cudaError_t add_carries(const Tiling &tiling, const segsum_call &call);

#endif
