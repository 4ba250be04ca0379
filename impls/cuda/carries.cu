/* Each tile leaves a carry: its share of a segment that ends in a later tile. The carries are
 * themselves rows sorted by segment, so a block sums each run of them and adds it to the output. A
 * run that outlasts the block leaves a carry in turn, for the next launch.
 *
 * Within a launch each segment has one writer, so this takes no atomics and no waiting between
 * blocks, and its order is fixed. The additions form a tree less than 256 deep at any length, which
 * makes plain float arithmetic bounded. */
#include "tiling.cuh"

namespace {

/* There are `count` carries, each left over from `span` tiles. */
template <class T>
__global__ void __launch_bounds__(BLOCK_THREADS)
    add_level(Tiling tiling, const T *carries, int64_t count, int64_t span, T *next_carries,
              T *output) {
    const Strips &strips = tiling.strips;
    const Seat seat(strips);
    const int64_t row = seat.part * strips.block_teams() + seat.team;
    const int64_t segment = tiling.cut_before((row + 1) * span).segment;
    const int64_t next_segment = tiling.cut_before((row + 2) * span).segment;

    /* The last carry is for no segment. Invalid indices can make others look the same. */
    const bool is_real = seat.is_used && row < count && segment < tiling.segment_count;
    const bool ends = is_real && segment != next_segment;
    const T carry = is_real ? carries[row * strips.width + seat.data_column] : 0;
    const T sum = open_sum_before<T>(strips, seat, ends, ends ? 0 : carry) + carry;

    if (ends)
        output[segment * strips.width + seat.data_column] += sum;
    if (seat.is_used && seat.team == strips.block_teams() - 1)
        next_carries[seat.part * strips.width + seat.data_column] = ends ? 0 : sum;
}

template <class T>
cudaError_t add_levels(const Tiling &tiling, T *output) {
    const Strips &strips = tiling.strips;
    T *carries = static_cast<T *>(tiling.carries);
    for (int64_t count = tiling.tile_count, span = 1; count > 1; span *= strips.block_teams()) {
        const int64_t next_count = divide_up(count, strips.block_teams());
        T *next_carries = carries + count * strips.width;
        SEGSUM_CUDA_TRY(launch(add_level<T>, {blocks_for(next_count * strips.count), BLOCK_THREADS},
                               tiling, carries, count, span, next_carries, output));
        carries = next_carries;
        count = next_count;
    }
    return cudaSuccess;
}

} // namespace

cudaError_t add_carries(const Tiling &tiling, const segsum_call &call) {
    return with_value_type(call.dtype, [&](auto zero) {
        return add_levels(tiling, address<decltype(zero)>(call.output));
    });
}
