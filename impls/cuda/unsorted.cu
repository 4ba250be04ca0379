/* Teams walk the rows in memory order and combine each into its segment with an atomic. Atomics on
 * one address take turns, so a row stops at the first of three places that will take it:
 *
 *   1. registers, if it has the id that its warp sees most (hot_segment.cuh);
 *   2. its block's shared memory, if the output is small or the id is frequent (cache.cuh);
 *   3. the table in global memory (table.cuh).
 *
 * Floats are summed in doubles in all three (cells.cuh). */
#include "hot_segment.cuh"

#include <algorithm>

namespace {

/* A few waves: enough to even out the multiprocessors, and few caches to empty. */
constexpr int MULTIPROCESSOR_BLOCKS = 12;
/* Rows that a thread has in flight. */
constexpr int BATCH = 8;
/* Enough to repay a block for clearing and emptying its cache. */
constexpr int MIN_TEAM_ROWS = 32;
/* By each thread of the launch that finishes the table. */
constexpr int FINISHED_CELLS = 4;

template <class Stored>
struct Input {
    const Stored *values;
    segsum_indices segment_ids;
    int64_t row_count, segment_count;
    int *invalid;

    struct Batch {
        int64_t ids[BATCH];
        Stored values[BATCH];
    };

    /* The block's teams take the rows from `first` on in turn. These are the thread's, in its own
     * column. One that is past the end or whose id is too large comes with a negative id. */
    __device__ Batch load(const Teams &teams, const Seat &seat, int64_t first) const {
        const int64_t block_rows = min(row_count - first, int64_t{BATCH} * teams.per_block);
        const int count = seat.is_used ? static_cast<int>(block_rows) : 0;
        const Stored *value = values + (first + seat.team) * teams.width + seat.column;
        Batch batch = {};
#pragma unroll
        for (int k = 0; k < BATCH; k++, value += teams.per_block * teams.width)
            if (seat.team + k * teams.per_block < count)
                batch.values[k] = __ldg(value);
        load_indices(batch.ids, segment_ids, first, count, seat.team, teams.per_block);

        int64_t highest = NO_INDEX;
#pragma unroll
        for (const int64_t id : batch.ids)
            highest = max(highest, id);
        if (highest >= segment_count) {
            raise_flag(invalid);
#pragma unroll
            for (int64_t &id : batch.ids)
                id = NO_INDEX;
        }
        return batch;
    }
};

template <class Reduction>
__global__ void __launch_bounds__(BLOCK_THREADS, resident_blocks(4))
    scatter(Reduction reduction, Teams teams, Input<typename Reduction::stored> input,
            CacheShape shape, Table<Reduction> table) {
    __shared__ FrequentIds frequent;
    const Seat seat(teams);
    const Cache<Reduction> cache = {table, shape, teams, seat, frequent};
    HotSegment<Reduction> hot;
    cache.clear();

    const int batch_rows = BATCH * teams.per_block;
    const unsigned stride = gridDim.x / teams.strips * batch_rows;
#pragma unroll 1
    for (int64_t first = seat.part * batch_rows; first < input.row_count; first += stride) {
        const auto [ids, values] = input.load(teams, seat, first);
        hot.reconsider(ids, cache);
        cache.ask_for_slots(ids);
#pragma unroll
        for (int k = 0; k < BATCH; k++) {
            const auto term = reduction.lift(values[k]);
            /* A dropped row may match the -1 of no hot id, whose sum is thrown away. */
            if (ids[k] == hot.id)
                hot.add(term);
            else if (ids[k] >= 0)
                cache.add(ids[k], Cells<Reduction>::to_cell(term), 1);
        }
    }
    hot.retire(cache);
    cache.empty_into_table();
}

/* A launch of its own. The last block of scatter() could finish a small table, but the fence that
 * it would need makes ptxas have every atomic there send back a result. */
template <class Reduction>
__global__ void __launch_bounds__(BLOCK_THREADS)
    finish_table(Reduction reduction, Table<Reduction> table, typename Reduction::stored *output) {
    const int64_t first = int64_t{blockIdx.x} * FINISHED_CELLS * BLOCK_THREADS + threadIdx.x;
    const int64_t end = table.segment_count * table.width;
    typename Table<Reduction>::cell cells[FINISHED_CELLS];
#pragma unroll
    for (int k = 0; k < FINISHED_CELLS; k++)
        cells[k] = table.cells[min(first + k * BLOCK_THREADS, end - 1)];
#pragma unroll
    for (int k = 0; k < FINISHED_CELLS; k++) {
        const int64_t i = first + k * BLOCK_THREADS;
        if (i < end)
            output[i] = reduction.finish(Cells<Reduction>::to_partial(cells[k]),
                                         table.count_rows(i, cells[k]));
    }
}

template <class Reduction>
cudaError_t launch_scatter(Reduction reduction, const Device &device, const segsum_call &call,
                           const Table<Reduction> &table) {
    using stored = typename Reduction::stored;
    const int64_t busy_teams = divide_up(call.row_count, MIN_TEAM_ROWS);
    const Teams teams = Teams::for_few(busy_teams, call.width, CacheShape::max_columns(call));
    const int64_t most_blocks = int64_t{device.multiprocessor_count} * MULTIPROCESSOR_BLOCKS;
    const int64_t parts = std::clamp<int64_t>(divide_up(busy_teams, teams.per_block), 1,
                                              divide_up(most_blocks, teams.strips));
    const CacheShape shape(call, teams, call.row_count / parts);
    const Input<stored> input = {address<stored>(call.values),
                                 segsum_indices_in(&call, call.indices), call.row_count,
                                 call.segment_count, device.invalid_index};
    return launch(scatter<Reduction>,
                  {blocks_for(parts * teams.strips), BLOCK_THREADS, shape.bytes}, reduction, teams,
                  input, shape, table);
}

template <class Reduction>
cudaError_t fill_and_finish(Reduction reduction, const Device &device, const segsum_call &call) {
    using cell = typename Table<Reduction>::cell;
    if (is_table_the_output(call)) {
        SEGSUM_CUDA_TRY(cudaMemsetAsync(segsum_address(call.output), 0, call.output->bytes));
        return launch_scatter(
            reduction, device, call,
            {address<cell>(call.output), nullptr, call.segment_count, call.width});
    }
    Workspace workspace(call.workspace);
    Table<Reduction> table = {workspace.take<cell>(cell_bytes(call)), nullptr, call.segment_count,
                              call.width};
    if (needs_counts(call))
        table.counts = workspace.take<unsigned long long>(count_bytes(call));
    SEGSUM_CUDA_TRY(cudaMemsetAsync(table.cells, 0, workspace.used));
    SEGSUM_CUDA_TRY(launch_scatter(reduction, device, call, table));
    const dim3 grid = blocks_for(call.segment_count * call.width, FINISHED_CELLS * BLOCK_THREADS);
    return launch(finish_table<Reduction>, {grid, BLOCK_THREADS}, reduction, table,
                  address<typename Reduction::stored>(call.output));
}

} // namespace

size_t unsorted_workspace_size(const segsum_call &call) {
    Workspace workspace;
    workspace.take(cell_bytes(call));
    workspace.take(count_bytes(call));
    return workspace.used;
}

cudaError_t unsorted(const Device &device, const segsum_call &call) {
    return with_reduction(call, [&](auto reduction) {
        return fill_and_finish(ForAtomics<decltype(reduction)>{reduction}, device, call);
    });
}
