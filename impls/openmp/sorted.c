/* A segment ends where the id changes (merge_path_tmpl.c does the rest). Vector comparisons find
 * the changes, and only there can an id be wrong, so validation costs nothing for the rows between.
 */
#include "changes.h"
#include "partition.h"
#include "prefetch.h"
#include "tile.h"

enum { WINDOW = 64, CHANGES_AT_ONCE = 8 };

/* Run i of equal ids starts at row starts[i]. All but the last of the `count` have ended. */
typedef struct {
    int32_t starts[2 + TILE_SEGMENTS + WINDOW];
    int count;
    bool has_jumps; /* a gap, or a decrease */
} run_list;

static segsum_cut cut(const segsum_call *call, int64_t step) {
    return segsum_cut_ids(segsum_address(call->indices), call->segment_count, call->row_count,
                          step);
}

/* As find_changes(), for the `count` ids that are left. */
static inline uint64_t changes_in_window(const uint64_t *ids, int64_t count, uint64_vector *jumps) {
    if (count >= WINDOW)
        return find_changes(ids, jumps);
    uint64_t changes = 0, step_bits = 0;
    for (int i = 0; i < count; i++) {
        step_bits |= ids[i] - ids[i - 1];
        changes |= (uint64_t)(ids[i] != ids[i - 1]) << i;
    }
    *jumps |= step_bits >> 1;
    return changes;
}

/* Anything, if there is none. */
static inline int lowest_bit(uint64_t bits) {
#ifdef __BMI__
    return (int)__builtin_ia32_tzcnt_u64(bits);
#else
    return __builtin_ctzll(bits | UINT64_C(1) << 63);
#endif
}

/* Reads far enough to find the ends of `count` segments, from `first_id` on. */
static void list_runs(const int64_t *ids, int64_t row_count, int64_t first_id, int count,
                      run_list *runs) {
    int ended = 0;
    uint64_vector jumps = {0};
    for (int64_t row = 1; row < row_count && ended < count && ids[row - 1] < first_id + count;
         row += WINDOW) {
        prefetch_span(ids + row, WINDOW * sizeof *ids, PREFETCH_BYTES);
        uint64_t changes = changes_in_window((const uint64_t *)ids + row, row_count - row, &jumps);
        int32_t *next = runs->starts + 1 + ended;
        ended += __builtin_popcountll(changes);
        /* A loop that stopped at the last change would mispredict. The surplus is overwritten. */
        do
            for (int i = 0; i < CHANGES_AT_ONCE; i++, changes &= changes - 1)
                *next++ = (int32_t)row + lowest_bit(changes);
        while (changes);
    }
    runs->starts[0] = 0;
    runs->starts[ended + 1] = (int32_t)row_count;
    runs->count = row_count > 0 ? ended + 1 : 0;
    runs->has_jumps = or_lanes(jumps);
}

/* Gives each run to the segment of its id. An id that is too large is never taken by any segment:
 * it is left over for check_rest(). */
static bool place_runs(const int64_t *ids, const run_list *runs, int64_t first_id, bool allows_gaps,
                       int32_t row_count, int count, int32_t *splits) {
    int placed = 0;
    for (int run = 0; run < runs->count && placed <= count; run++) {
        const int64_t id = ids[runs->starts[run]], next_id = first_id + placed;
        if (id < next_id || (id > next_id && run > 0 && !allows_gaps))
            return false;
        do
            splits[placed++] = runs->starts[run];
        while (placed <= smaller(id - first_id, count));
    }
    while (placed <= count)
        splits[placed++] = row_count;
    return true;
}

static void set_splits(tile *next, const int32_t *restrict splits) {
    for (int i = 0; i < next->count; i++) {
        next->starts[i] = splits[i];
        next->lengths[i] = splits[i + 1] - splits[i];
    }
}

static bool read_tile(const segsum_call *call, segsum_cut from, int64_t row_count, tile *next) {
    const int64_t *ids = (const int64_t *)segsum_address(call->indices) + from.row;
    const bool allows_gaps = call->kernel == SEGSUM_SORTED;
    if (!allows_gaps && from.row > 0 && row_count > 0 && (uint64_t)ids[0] - (uint64_t)ids[-1] > 1)
        return false;

    run_list runs;
    list_runs(ids, row_count, from.segment, next->count, &runs);
    /* Without jumps, the list stops short of one more run only where the rows end. */
    if (runs.count >= next->count && ids[0] == from.segment && !runs.has_jumps) {
        set_splits(next, runs.starts);
        return true;
    }
    int32_t splits[TILE_SEGMENTS + 1];
    if (!place_runs(ids, &runs, from.segment, allows_gaps, (int32_t)row_count, next->count, splits))
        return false;
    set_splits(next, splits);
    return true;
}

static bool check_rest(const segsum_call *call, segsum_cut from, int64_t row_count) {
    tile rest;
    rest.count = 1;
    return read_tile(call, from, row_count, &rest) && rest.lengths[0] == row_count;
}

segsum_status IN_TIER(sorted)(const segsum_call *call, int thread_count) {
    static const boundaries from_ids = {cut, read_tile, .check_rest = check_rest};
    return SELECT_BUILD(walk, call)(call, &from_ids, thread_count);
}
