/* A segment ends where the id changes (segments_tmpl.c does the rest). Vector comparisons find the
 * changes, and only there can an id be wrong, so validation costs nothing for the rows between. */
#include "segments.h"

enum { WINDOW = 64 };

static segsum_cut cut(const segsum_call *call, int64_t step) {
    return segsum_cut_ids(segsum_address(call->indices), call->segment_count, call->row_count,
                          step);
}

/* Bit i is set if ids[i] differs from the id before it. */
static uint64_t find_changes(const int64_t *ids, int64_t count) {
    uint64_t same = 0;
    if (count >= WINDOW) {
        prefetch_span(ids, WINDOW * sizeof *ids, PREFETCH_BYTES);
        for (int i = 0; i < WINDOW; i += INT64_LANES)
            same |= int64_bits(load_int64(ids + i) == load_int64(ids + i - 1)) << i;
        return ~same;
    }
    for (int i = 0; i < count; i++)
        same |= (uint64_t)(ids[i] == ids[i - 1]) << i;
    return ~same & ((UINT64_C(1) << count) - 1);
}

/* An id that is too large is never taken by any segment: it is left over for check_rest(). */
static bool read_ends(const segsum_call *call, segsum_cut from, int64_t row_count, int count,
                      int32_t *ends) {
    const int64_t *ids = (const int64_t *)segsum_address(call->indices) + from.row;
    const bool allows_gaps = call->kernel == SEGSUM_SORTED;
    int ended = 0;

    if (row_count > 0) {
        const bool skips = from.row > 0 && (uint64_t)ids[0] - (uint64_t)ids[-1] > 1;
        if (ids[0] < from.segment || (skips && !allows_gaps))
            return false;
        while (ended < smaller(ids[0] - from.segment, count))
            ends[ended++] = 0;
    }
    for (int64_t window = 1; window < row_count && ended < count; window += WINDOW) {
        uint64_t changes = find_changes(ids + window, row_count - window);
        for (; changes && ended < count; changes &= changes - 1) {
            const int64_t row = window + __builtin_ctzll(changes), id = ids[row];
            ends[ended++] = (int32_t)row;
            if (id == from.segment + ended)
                continue;
            if (id < from.segment + ended || !allows_gaps)
                return false;
            while (ended < smaller(id - from.segment, count))
                ends[ended++] = (int32_t)row;
        }
    }
    while (ended < count)
        ends[ended++] = (int32_t)row_count;
    return true;
}

static bool read_tile(const segsum_call *call, segsum_cut from, int64_t row_count, tile *next) {
    int32_t splits[TILE_SEGMENTS + 1] = {0};
    if (!read_ends(call, from, row_count, next->count, splits + 1))
        return false;
    for (int i = 0; i < TILE_SEGMENTS; i++) {
        next->starts[i] = splits[i];
        next->lengths[i] = splits[i + 1] - splits[i];
    }
    return true;
}

static bool check_rest(const segsum_call *call, segsum_cut from, int64_t row_count) {
    int32_t end;
    return read_ends(call, from, row_count, 1, &end) && end == row_count;
}

segsum_status TIERED(sorted)(const segsum_call *call, int thread_count) {
    static const boundaries from_ids = {cut, read_tile, check_rest};
    return TIERED(sum_segments)(call, &from_ids, thread_count);
}
