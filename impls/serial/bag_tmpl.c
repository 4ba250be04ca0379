/* A bag is a ragged segment whose rows are looked up through `gather`. Every index is checked
 * first, so the loop that follows them cannot leave the table. */
#include "kernels.h"
#include "segment.h"

static bool indices_are_valid(const segsum_call *call) {
    const int64_t *row_splits = segsum_address(call->indices);
    const int64_t *gather = segsum_address(call->gather);
    bool valid = row_splits[0] == 0 && row_splits[call->segment_count] == call->gather_count;
    for (int64_t bag = 0; bag < call->segment_count; bag++)
        valid &= row_splits[bag] <= row_splits[bag + 1];
    for (int64_t i = 0; i < call->gather_count; i++)
        valid &= gather[i] >= 0 && gather[i] < call->row_count;
    return valid;
}

segsum_status SEGSUM_TYPED(bag)(const segsum_call *call) {
    if (!indices_are_valid(call))
        return SEGSUM_INVALID_INDEX;
    const int64_t *row_splits = segsum_address(call->indices);
    const int64_t *gather = segsum_address(call->gather);
    const stored *weights = call->weights->bytes ? segsum_address(call->weights) : NULL;
    for (int64_t bag = 0; bag < call->segment_count; bag++)
        reduce_terms(call, gather, weights, bag, row_splits[bag], row_splits[bag + 1]);
    return SEGSUM_OK;
}
