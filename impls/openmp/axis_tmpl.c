/* [outer, n, inner] summed over n is `outer` segments of n rows each, `inner` wide, so their ends
 * are multiples of n (segments_tmpl.c does the rest). */
#include "segments.h"

static segsum_cut cut(const segsum_call *call, int64_t step) {
    return segsum_cut_even(call->segment_length, step);
}

static bool read_ends(const segsum_call *call, segsum_cut from, int64_t row_count, int count,
                      int32_t *ends) {
    (void)row_count;
    const int64_t length = call->segment_length;
    const int64_t first_end = (from.segment + 1) * length - from.row;
    for (int i = 0; i < count; i++)
        ends[i] = (int32_t)((uint32_t)first_end + (uint32_t)i * (uint32_t)length);
    return true;
}

segsum_status TIERED(axis)(const segsum_call *call, int thread_count) {
    static const boundaries evenly = {cut, read_ends};
    return TIERED(sum_segments)(call, &evenly, thread_count);
}
