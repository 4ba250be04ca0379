/* Shapes and launches the tiles of wide rows (wide.cuh) and of bags (bag.cuh). */
#include "bag.cuh"

#include <algorithm>

namespace {

/* Even a tile of 8 teams then has 144 steps, to which writing and reading its head and its carry
 * add 3%. Longer runs leave middling inputs with too few blocks. */
constexpr int MAX_TEAM_BATCHES = 3;

template <int LENGTH, class Each>
cudaError_t launch_wide(Each each, const segsum_call &call, const Tiling &tiling) {
    using Reduction = Packed<Each, LENGTH>;
    auto *kernel = reduce_tile<Reduction, DirectRows<Reduction>, DirectSums<Reduction>>;
    size_t shared_bytes = 0;
    if constexpr (Each::IS_FLOAT) { /* no bag holds integers */
        if (call.kernel == SEGSUM_BAG) {
            kernel = reduce_tile<Reduction, GatheredRows<Reduction>, DirectSums<Reduction>>;
            shared_bytes = GatheredRows<Reduction>::shared_bytes(tiling);
        }
    }
    return launch(kernel, {tiling.grid(), BLOCK_THREADS, shared_bytes}, Reduction{each}, tiling,
                  Buffers(call));
}

} // namespace

TileShape wide_shape(const segsum_call &call, bool in_vectors) {
    const auto row_bytes = static_cast<int64_t>(call.width * segsum_element_size(call.dtype));
    const int64_t steps = segsum_term_count(&call) + call.segment_count;
    const Teams teams = Teams::for_few(divide_up(steps, MAX_TEAM_BATCHES * WIDE_BATCH),
                                       in_vectors ? row_bytes / VECTOR_BYTES : call.width);
    const int batches_that_fit = MAX_WIDE_STEPS / (teams.per_block * WIDE_BATCH);
    return {teams, std::min(batches_that_fit, MAX_TEAM_BATCHES) * WIDE_BATCH};
}

cudaError_t reduce_wide_tiles(const segsum_call &call, const Tiling &tiling, bool in_vectors) {
    return with_reduction(call, [&](auto each) {
        constexpr int LENGTH = VECTOR_LENGTH<typename decltype(each)::stored>;
        return in_vectors ? launch_wide<LENGTH>(each, call, tiling)
                          : launch_wide<1>(each, call, tiling);
    });
}
