/* The launches of ragged, sorted and bag: find the cuts, reduce the tiles (merge_path.cuh), and
 * join them. A small call does without the first, and a call of one tile without the last too. */
#include "boundaries.cuh"

#include <algorithm>

namespace {

/* Blocks that a GPU runs at once can all search at once. With more of them, each would idle through
 * its search in turn, and a launch of its own is cheaper. */
constexpr int64_t MAX_SEARCHING_TILES = 512;

__global__ void __launch_bounds__(BLOCK_THREADS) find_cuts(Tiling tiling) {
    const int64_t tile = (int64_t{blockIdx.x} * BLOCK_THREADS + threadIdx.x) / SEARCH_LANES;
    const Cut cut = search_cut(tiling, tile);
    if (tile <= tiling.tiles.count && threadIdx.x % SEARCH_LANES == 0)
        tiling.cuts[tile] = cut;
}

/* How a block gets its rows: see narrow.cu and wide.cu. */
struct Route {
    bool in_vectors, is_narrow;

    Route(const segsum_call &call, bool is_aligned) {
        const size_t row_bytes = call.width * segsum_element_size(call.dtype);
        const bool is_bag = call.kernel == SEGSUM_BAG; /* whose rows cannot be copied as one run */
        in_vectors =
            is_aligned && row_bytes % VECTOR_BYTES == 0 && (is_bag || row_bytes >= SECTOR_BYTES);
        is_narrow = !in_vectors && !is_bag && call.width <= WARP_THREADS;
    }

    TileShape shape(const segsum_call &call) const {
        return is_narrow ? narrow_shape(call) : wide_shape(call, in_vectors);
    }
};

size_t workspace_size(const segsum_call &call, bool is_aligned) {
    Workspace workspace;
    const Tiling tiling(call, Route(call, is_aligned).shape(call), workspace);
    return workspace.used + join_workspace_size(call, tiling.tiles.count);
}

} // namespace

Tiling::Tiling(const segsum_call &call, TileShape shape_, Workspace &workspace)
    : kernel(call.kernel), term_count(segsum_term_count(&call)), segment_count(call.segment_count),
      shape(shape_), tile_steps(shape.steps()),
      tiles(call, divide_up(term_count + segment_count, tile_steps), workspace),
      cuts(tiles.count > MAX_SEARCHING_TILES ? workspace.take<Cut>((tiles.count + 1) * sizeof(Cut))
                                             : nullptr) {}

/* The route depends on how the buffers are aligned, which is not known yet. */
size_t merge_path_workspace_size(const segsum_call &call) {
    return std::max(workspace_size(call, false), workspace_size(call, true));
}

cudaError_t merge_path(const Device &device, const segsum_call &call) {
    const Route route(call, is_vector_aligned(segsum_address(call.values)) &&
                                is_vector_aligned(segsum_address(call.output)));
    Workspace workspace(call.workspace);
    Tiling tiling(call, route.shape(call), workspace);
    tiling.indices = segsum_indices_in(&call, call.indices);
    tiling.invalid = device.invalid_index;

    if (tiling.cuts) {
        const dim3 grid = blocks_for(tiling.tiles.count + 1, BLOCK_THREADS / SEARCH_LANES);
        SEGSUM_CUDA_TRY(launch(find_cuts, {grid, BLOCK_THREADS}, tiling));
    }
    SEGSUM_CUDA_TRY(route.is_narrow ? reduce_narrow_tiles(call, tiling)
                                    : reduce_wide_tiles(call, tiling, route.in_vectors));
    return join_tiles(call, tiling.tiles, workspace);
}
