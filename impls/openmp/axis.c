/* [outer, n, inner] reduced over n is `outer` segments of n rows each, `inner` wide, so their ends
 * are multiples of n (merge_path_tmpl.c does the rest). */
#include "kernels.h"

static segsum_cut cut(const segsum_call *call, int64_t step) {
    return segsum_cut_even(call->segment_length, step);
}

/* Counts modulo 2^32: only the first segment, which starts before the tile, can be that long. */
static bool read_tile(const segsum_call *call, segsum_cut at, segsum_cut end, tile *next) {
    (void)end;
    const uint32_t length = (uint32_t)call->segment_length;
    const uint32_t rows_before = (uint32_t)(at.row - at.segment * call->segment_length);
    for (uint32_t i = 0, count = (uint32_t)next->count; i < count; i++) {
        next->starts[i] = (int32_t)(i * length - rows_before);
        next->lengths[i] = (int32_t)length;
    }
    next->starts[0] = 0;
    next->lengths[0] = (int32_t)(length - rows_before);
    return true;
}

static even_stretch find_even(const segsum_call *call, segsum_cut at, segsum_cut end) {
    const int64_t length = call->segment_length;
    const bool is_short = length > 0 && length <= MAX_EVEN_LENGTH;
    return (even_stretch){is_short ? end.segment - at.segment : 0, (int)length};
}

const boundaries IN_TIER(from_axis) = {cut, read_tile, .find_even = find_even};
