/* One segment after another. Each split is read once and checked just before it is used, so a bad
 * one ends the call before anything is read out of bounds. */
#include "kernels.h"
#include "segment.h"

segsum_status SEGSUM_TYPED(ragged)(const segsum_call *call) {
    const int64_t *row_splits = segsum_address(call->indices);
    if (row_splits[0] != 0)
        return SEGSUM_INVALID_INDEX;

    int64_t begin = 0;
    for (int64_t segment = 0; segment < call->segment_count; segment++) {
        const int64_t end = segsum_read_once(row_splits[segment + 1]);
        if (end < begin || end > call->row_count)
            return SEGSUM_INVALID_INDEX;
        reduce_segment(call, segment, begin, end);
        begin = end;
    }
    return begin == call->row_count ? SEGSUM_OK : SEGSUM_INVALID_INDEX;
}
