/* A block's cache in shared memory, before the table. It has slots, each for the block's strip of
 * one segment, and is emptied into the table when the block ends. If the segments are few, each has
 * a slot. Otherwise only the frequent ones do, and the others pass through. */
#ifndef CUDA_CACHE_CUH
#define CUDA_CACHE_CUH

#include "frequent_ids.cuh"
#include "table.cuh"
#include "teams.cuh"

#include <algorithm>

struct CacheShape {
    /* Shared memory then holds six blocks on an H100's multiprocessor, and two on a T4's. */
    static constexpr size_t MAX_BYTES = 30 << 10;
    /* A cache of fewer cells is copied, or many lanes of a warp would meet in one. */
    static constexpr int MIN_CELLS = 1024;

    bool holds_all;
    int slots;
    int copies = 1; /* of each slot, for neighbouring teams; a power of two */
    size_t bytes;

    /* The widest strip of which a cache has room for the slots that it needs. */
    static int64_t max_columns(const segsum_call &call) {
        const size_t least_slots = std::min<int64_t>(call.segment_count, FrequentIds::SLOTS);
        return static_cast<int64_t>(MAX_BYTES / least_slots / cell_size(call));
    }

    /* A slot for every segment pays only if a block has more rows to add than slots to empty. */
    CacheShape(const segsum_call &call, const Teams &teams, int64_t block_rows) {
        const size_t strip_bytes = teams.columns * cell_size(call);
        const size_t count_size = needs_counts(call) ? sizeof(unsigned) : 0;
        holds_all = call.segment_count <= FrequentIds::SLOTS ||
                    (call.segment_count <= block_rows &&
                     call.segment_count * (strip_bytes + count_size) <= MAX_BYTES);
        slots = holds_all ? static_cast<int>(call.segment_count) : FrequentIds::SLOTS;
        while (holds_all && copies < teams.per_warp &&
               2 * copies * slots * teams.columns <= MIN_CELLS)
            copies *= 2;
        bytes = slots * (copies * strip_bytes + count_size);
    }
};

template <class Reduction>
struct Cache {
    using cell = typename Cells<Reduction>::cell;

    const Table<Reduction> &table;
    const CacheShape &shape;
    const Teams &teams;
    const Seat &seat;
    FrequentIds &frequent;
    cell *cells = segsum::dynamic_shared<cell>(); /* [slot][copy][column], and then the counts */
    int cell_count = shape.slots * shape.copies * teams.columns;
    unsigned *counts = reinterpret_cast<unsigned *>(cells + cell_count);

    /* For every thread of the block. */
    __device__ void clear() const {
        const int thread = static_cast<int>(threadIdx.x);
#pragma unroll 1
        for (int i = thread; i < cell_count; i += BLOCK_THREADS)
            cells[i] = 0;
#pragma unroll 1
        for (int slot = thread; table.counts && slot < shape.slots; slot += BLOCK_THREADS)
            counts[slot] = 0;
        frequent.clear();
        __syncthreads();
    }

    /* A team's lanes all hold the same batch, and each asks for another id of it. So a narrow team
     * asks for only some, which is sample enough. */
    template <int BATCH>
    __device__ void ask_for_slots(const int64_t (&ids)[BATCH]) const {
        if (shape.holds_all)
            return;
        int64_t id = -1;
#pragma unroll
        for (int k = 0; k < BATCH;
             k++) /* ids[seat.team_lane] would move the batch out of registers */
            id = seat.team_lane == k ? ids[k] : id;
        if (id >= 0)
            frequent.ask_for_slot(id);
    }

    __device__ cell *own_cell(int slot, int copy) const {
        const int row = slot * shape.copies + (copy & (shape.copies - 1));
        return &cells[row * teams.columns + seat.strip_column];
    }

    /* `value` is the share of `count` rows, in the thread's column. */
    __device__ void add(int64_t id, cell value, unsigned count) const {
        if (!shape.holds_all && !frequent.has_slot(id))
            return table.add(id, seat.column, value, count);
        const int slot = shape.holds_all ? static_cast<int>(id) : FrequentIds::slot_of(id);
        Cells<Reduction>::combine_into(own_cell(slot, seat.team), value);
        if (table.counts && seat.column == 0)
            atomicAdd(&counts[slot], count);
    }

    /* For every thread of the block. A slot that took nothing costs the table no atomic. */
    __device__ void empty_into_table() const {
        __syncthreads();
#pragma unroll 1
        for (int slot = seat.team; seat.is_used && slot < shape.slots; slot += teams.per_block) {
            cell value = 0;
#pragma unroll 1
            for (int copy = 0; copy < shape.copies; copy++) /* each team starts in another bank */
                value = Cells<Reduction>::combine(value, *own_cell(slot, seat.team + copy));
            const unsigned count = table.counts ? counts[slot] : 0;
            if (value != 0 || count != 0)
                table.add(shape.holds_all ? slot : static_cast<int64_t>(frequent.owners[slot]),
                          seat.column, value, count);
        }
    }
};

#endif
