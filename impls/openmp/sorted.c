/* A segment ends where the id changes (merge_path_tmpl.c does the rest). Vector comparisons find
 * the changes, and only there can an id be wrong, so validation costs nothing for the rows between.
 */
#include "indices.h"
#include "kernels.h"

enum { WINDOW = 64, CHANGES_AT_ONCE = 8 };

/* Run i of equal ids starts at row starts[i]. All but the last of the `count` have ended. */
typedef struct {
    int32_t starts[2 + TILE_SEGMENTS + WINDOW];
    int count;
    bool has_jumps; /* a step from one id to the next that is neither 0 nor 1 */
} run_list;

static segsum_indices ids_of(const segsum_call *call) {
    return segsum_indices_in(call, call->indices);
}

static segsum_cut cut(const segsum_call *call, int64_t step) {
    return segsum_cut_either_ids(ids_of(call), call->segment_count, call->row_count, step);
}

static inline uint64_t step_at(segsum_indices ids, int64_t row) {
    return (uint64_t)segsum_index_at(ids, row) - (uint64_t)segsum_index_at(ids, row - 1);
}

/* The same for INT32_LANES rows. A step other than 0 or 1 may become any other such number. That
 * from INT32_MAX to INT32_MIN wraps to 1, but no call with int32 ids has a segment INT32_MAX. */
ALWAYS_INLINE uint32_vector steps_at(segsum_indices ids, int64_t row) {
    if (ids.is_int32) {
        const int32_t *at = (const int32_t *)ids.data + row;
        return (uint32_vector)load_int32(at) - (uint32_vector)load_int32(at - 1);
    }
    const uint64_t *low = (const uint64_t *)ids.data + row, *high = low + INT64_LANES;
    return squeeze(load_uint64(low) - load_uint64(low - 1),
                   load_uint64(high) - load_uint64(high - 1));
}

/* Bit i is set if id i differs from the one before it, for up to WINDOW of the `count` that are
 * left. `step_bits` gains the bits of every step. */
ALWAYS_INLINE uint64_t find_changes(segsum_indices ids, int64_t count, uint32_vector *step_bits) {
    if (count < WINDOW) {
        uint64_t changes = 0, bits = 0;
        for (int i = 0; i < count; i++) {
            bits |= step_at(ids, i);
            changes |= (uint64_t)(step_at(ids, i) != 0) << i;
        }
        *step_bits |= bits > 1 ? UINT32_MAX : 0;
        return changes;
    }
    int32_vector are_same[MASK_VECTORS];
#pragma GCC unroll 16
    for (int i = 0; i < MASK_VECTORS; i++) {
        const uint32_vector steps = steps_at(ids, i * INT32_LANES);
        *step_bits |= steps;
        are_same[i] = steps == 0;
    }
    return ~true_bits(are_same);
}

/* Reads far enough to find the ends of `count` segments, from `first_id` on. */
ALWAYS_INLINE void list_runs(segsum_indices ids, int64_t rows_left, int64_t first_id, int count,
                             run_list *runs) {
    int ended = 0;
    uint32_vector step_bits = {0};
    for (int64_t row = 1;
         row < rows_left && ended < count && segsum_index_at(ids, row - 1) < first_id + count;
         row += WINDOW) {
        const segsum_indices window = indices_from(ids, row);
        prefetch_span(window.data, WINDOW * index_size(ids), PREFETCH_BYTES);
        uint64_t changes = find_changes(window, rows_left - row, &step_bits);
        int32_t *next = runs->starts + 1 + ended;
        ended += __builtin_popcountll(changes);
        /* A loop that stopped at the last change would mispredict. The surplus is overwritten. */
        do
            for (int i = 0; i < CHANGES_AT_ONCE; i++, changes &= changes - 1)
                *next++ = (int32_t)row + lowest_bit(changes);
        while (changes);
    }
    runs->starts[0] = 0;
    runs->starts[ended + 1] = (int32_t)rows_left;
    runs->count = rows_left > 0 ? ended + 1 : 0;
    runs->has_jumps = or_lanes((uint64_vector)(step_bits >> 1));
}

/* Gives each run to the segment of its id. An id that is too large is never taken by any segment:
 * it is left over for check_rest(). */
static bool place_runs(segsum_indices ids, const run_list *runs, int64_t first_id, bool allows_gaps,
                       int32_t rows_left, int count, int32_t *splits) {
    int placed = 0;
    for (int run = 0; run < runs->count && placed <= count; run++) {
        const int64_t id = segsum_index_at(ids, runs->starts[run]), next_id = first_id + placed;
        if (id < next_id || (id > next_id && run > 0 && !allows_gaps))
            return false;
        do
            splits[placed++] = runs->starts[run];
        while (placed <= smaller(id - first_id, count));
    }
    while (placed <= count)
        splits[placed++] = rows_left;
    return true;
}

static void set_splits(tile *next, const int32_t *restrict splits) {
    for (int i = 0; i < next->count; i++) {
        next->starts[i] = splits[i];
        next->lengths[i] = splits[i + 1] - splits[i];
    }
}

static bool read_tile(const segsum_call *call, segsum_cut at, segsum_cut end, tile *next) {
    const segsum_indices ids = indices_from(ids_of(call), at.row);
    const int64_t rows_left = end.row - at.row;
    const bool allows_gaps = call->kernel == SEGSUM_SORTED;
    if (!allows_gaps && at.row > 0 && rows_left > 0 && step_at(ids, 0) > 1)
        return false;

    run_list runs;
    WITH_CONSTANT_INDEX_DTYPE(list_runs, ids, rows_left, at.segment, next->count, &runs);
    /* Usually run i is segment i. The last ends where one more run starts, or else where the rows
     * end, which list_runs() notes in the same place. */
    if (runs.count >= next->count && segsum_index_at(ids, 0) == at.segment && !runs.has_jumps) {
        set_splits(next, runs.starts);
        return true;
    }
    int32_t splits[TILE_SEGMENTS + 1];
    if (!place_runs(ids, &runs, at.segment, allows_gaps, (int32_t)rows_left, next->count, splits))
        return false;
    set_splits(next, splits);
    return true;
}

/* Every row has to belong to the segment that is under way. */
static bool check_rest(const segsum_call *call, segsum_cut at, segsum_cut end) {
    tile rest;
    rest.count = 1;
    return read_tile(call, at, end, &rest) && rest.lengths[0] == end.row - at.row;
}

const boundaries IN_TIER(from_ids) = {cut, read_tile, .check_rest = check_rest};
