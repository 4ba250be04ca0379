/* Each segment in turn takes the run of rows that carry its id. An id that is negative, too large
 * or out of order is never taken, so the ids are valid exactly when no row is left over. */
#include "kernels.h"
#include "segment.h"

segsum_status SEGSUM_TYPED(sorted)(const segsum_call *call) {
    const int64_t *segment_ids = segsum_address(call->indices);
    int64_t row = 0;

    for (int64_t segment = 0; segment < call->segment_count; segment++) {
        const int64_t begin = row;
        while (row < call->row_count && segment_ids[row] == segment)
            row++;
        const int is_gap = row == begin && row > 0 && row < call->row_count;
        if (is_gap && call->kernel == SEGSUM_SORTED_NO_GAPS)
            return SEGSUM_INVALID_INDEX;
        reduce_segment(call, segment, begin, row);
    }
    return row == call->row_count ? SEGSUM_OK : SEGSUM_INVALID_INDEX;
}
