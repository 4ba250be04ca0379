/* The splits are the segments' ends already (segments_tmpl.c does the rest). They are checked while
 * they are narrowed into a tile, before any of them is used. */
#include "segments.h"

static segsum_cut cut(const segsum_call *call, int64_t step) {
    return segsum_cut_splits(segsum_address(call->indices), call->segment_count, call->row_count,
                             step);
}

static bool read_ends(const segsum_call *call, segsum_cut from, int64_t row_count, int count,
                      int32_t *ends) {
    const uint64_t *splits = (const uint64_t *)segsum_address(call->indices) + from.segment + 1;
    const uint64_t first_row = (uint64_t)from.row;

    for (int i = 0; i < TILE_SEGMENTS; i += CACHE_LINE_BYTES / sizeof *splits)
        prefetch(splits + i, PREFETCH_BYTES);
    /* A decrease wraps around to a huge length, so one test of all the lengths' bits finds it. */
    uint64_t length_bits = splits[0] - first_row;
    ends[0] = (int32_t)length_bits;
    for (int i = 1; i < count; i++) {
        length_bits |= splits[i] - splits[i - 1];
        ends[i] = (int32_t)(splits[i] - first_row);
    }
    return length_bits <= INT32_MAX && splits[count - 1] - first_row <= (uint64_t)row_count;
}

segsum_status TIERED(ragged)(const segsum_call *call, int thread_count) {
    static const boundaries from_splits = {cut, read_ends};
    const int64_t *row_splits = segsum_address(call->indices);
    if (row_splits[0] != 0 || row_splits[call->segment_count] != call->row_count)
        return SEGSUM_INVALID_INDEX;
    return TIERED(sum_segments)(call, &from_splits, thread_count);
}
