/* Any row may go to any segment, so every output element keeps a running total in the workspace
 * until the last row is in. Adding straight into the output would be no better than any order. */
#include "kernels.h"

#include <segsum/sdk/index.h>
#include <segsum/sdk/reduction.h>
#include <string.h>

/* A plain sum finishes in the same way whatever its count. */
static size_t count_bytes(const segsum_call *call) {
    return call->reduction == SEGSUM_SUM ? 0 : (size_t)call->segment_count * sizeof(int64_t);
}

size_t SEGSUM_TYPED(unsorted_workspace)(const segsum_call *call) {
    return count_bytes(call) + (size_t)(call->segment_count * call->width) * sizeof(running_total);
}

segsum_status SEGSUM_TYPED(unsorted)(const segsum_call *call) {
    const reduction_rule rule = rule_of(call);
    const int64_t width = call->width;
    const stored *values = segsum_address(call->values);
    const int64_t *segment_ids = segsum_address(call->indices);
    stored *output = segsum_address(call->output);
    char *workspace = segsum_address(call->workspace);
    int64_t *counts = count_bytes(call) ? memset(workspace, 0, count_bytes(call)) : NULL;
    running_total *totals = (running_total *)(workspace + count_bytes(call));

    for (int64_t i = 0; i < call->segment_count * width; i++)
        totals[i] = total_start();
    for (int64_t row = 0; row < call->row_count; row++) {
        const int64_t segment = segsum_read_once(segment_ids[row]);
        if (segment >= call->segment_count)
            return SEGSUM_INVALID_INDEX;
        if (segment < 0)
            continue;
        if (counts)
            counts[segment]++;
        for (int64_t column = 0; column < width; column++)
            total_add(&totals[segment * width + column], lift(rule, values[row * width + column]));
    }
    for (int64_t segment = 0; segment < call->segment_count; segment++)
        for (int64_t i = segment * width; i < (segment + 1) * width; i++)
            output[i] = finish(rule, total_result(totals[i]), counts ? counts[segment] : 1);
    return SEGSUM_OK;
}
