/* One segment after another. Each split is checked just before it is used, so a bad one ends the
 * call before anything is read out of bounds. */
#include "kernels.h"
#include "segment.h"

segsum_status SEGSUM_TYPED(ragged)(const segsum_call *call) {
    const int64_t *row_splits = segsum_address(call->indices);
    if (row_splits[0] != 0 || row_splits[call->segment_count] != call->row_count)
        return SEGSUM_INVALID_INDEX;

    for (int64_t segment = 0; segment < call->segment_count; segment++) {
        const int64_t begin = row_splits[segment], end = row_splits[segment + 1];
        if (end < begin || end > call->row_count)
            return SEGSUM_INVALID_INDEX;
        reduce_segment(call, segment, begin, end);
    }
    return SEGSUM_OK;
}
