/* Any row may go to any segment, so every output element keeps a running total in the workspace
 * until the last row is in. Adding straight into the output would be no better than any order. */
#include "kernels.h"

#include <segsum/sdk/total.h>
#include <string.h>

size_t SEGSUM_TYPED(unsorted_workspace)(const segsum_call *call) {
    return (size_t)(call->segment_count * call->width) * sizeof(segsum_total);
}

segsum_status SEGSUM_TYPED(unsorted)(const segsum_call *call) {
    const int64_t width = call->width;
    const segsum_value *values = segsum_address(call->values);
    const int64_t *segment_ids = segsum_address(call->indices);
    segsum_value *output = segsum_address(call->output);
    segsum_total *totals = segsum_address(call->workspace);

    memset(totals, 0, SEGSUM_TYPED(unsorted_workspace)(call));
    for (int64_t row = 0; row < call->row_count; row++) {
        const int64_t segment = segment_ids[row];
        if (segment >= call->segment_count)
            return SEGSUM_INVALID_INDEX;
        if (segment < 0)
            continue;
        for (int64_t column = 0; column < width; column++)
            segsum_total_add(&totals[segment * width + column], values[row * width + column]);
    }
    for (int64_t i = 0; i < call->segment_count * width; i++)
        output[i] = segsum_total_value(totals[i]);
    return SEGSUM_OK;
}
