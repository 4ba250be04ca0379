/* The splits are the segments' ends already (segments_tmpl.c does the rest). They are checked while
 * they are narrowed into a tile, before any of them is used. */
#include "segments.h"

static segsum_cut cut(const segsum_call *call, int64_t step) {
    return segsum_cut_splits(segsum_address(call->indices), call->segment_count, call->row_count,
                             step);
}

/* A decrease wraps around to a huge length, so one test of all the lengths' bits finds it. */
static bool read_tile(const segsum_call *call, segsum_cut from, int64_t row_count, tile *next) {
    const uint64_t *splits = (const uint64_t *)segsum_address(call->indices) + from.segment;
    const uint64_t first_row = (uint64_t)from.row;
    uint64_t length_bits = 0;

    prefetch_span(splits, TILE_SEGMENTS * sizeof *splits, PREFETCH_BYTES);
    if (next->count == TILE_SEGMENTS && splits[0] == first_row) {
        int64_vector bits = {0};
        for (int i = 0; i < TILE_SEGMENTS; i += INT32_LANES) {
            const int64_t *p = (const int64_t *)splits + i;
            const int64_vector a = load_int64(p), b = load_int64(p + INT64_LANES);
            const int64_vector c = load_int64(p + 1) - a, d = load_int64(p + INT64_LANES + 1) - b;
            bits |= c | d;
            *(int32_vector *)(next->starts + i) = narrow(a, b) - (int32_t)first_row;
            *(int32_vector *)(next->lengths + i) = narrow(c, d);
        }
        for (int i = 0; i < INT64_LANES; i++)
            length_bits |= bits[i];
    } else {
        uint64_t start = first_row;
        for (int i = 0; i < next->count; start = splits[++i]) {
            length_bits |= splits[i + 1] - start;
            next->starts[i] = (int32_t)(start - first_row);
            next->lengths[i] = (int32_t)(splits[i + 1] - start);
        }
    }
    return length_bits <= INT32_MAX && splits[next->count] - first_row <= (uint64_t)row_count;
}

segsum_status TIERED(ragged)(const segsum_call *call, int thread_count) {
    static const boundaries from_splits = {cut, read_tile};
    const int64_t *row_splits = segsum_address(call->indices);
    if (row_splits[0] != 0 || row_splits[call->segment_count] != call->row_count)
        return SEGSUM_INVALID_INDEX;
    return TIERED(sum_segments)(call, &from_splits, thread_count);
}
