/* A bag is a ragged segment whose rows are looked up through `gather`. Its splits are checked as
 * in ragged_tmpl.c, and each entry of `gather` just before it is followed. */
#include "kernels.h"
#include "segment.h"

segsum_status SEGSUM_TYPED(bag)(const segsum_call *call) {
    const int64_t *row_splits = segsum_address(call->indices);
    const int64_t *gather = segsum_address(call->gather);
    const stored *weights = call->weights->bytes ? segsum_address(call->weights) : NULL;
    if (row_splits[0] != 0)
        return SEGSUM_INVALID_INDEX;

    int64_t begin = 0;
    for (int64_t bag = 0; bag < call->segment_count; bag++) {
        const int64_t end = segsum_read_once(row_splits[bag + 1]);
        if (end < begin || end > call->gather_count ||
            !reduce_terms(call, gather, weights, bag, begin, end))
            return SEGSUM_INVALID_INDEX;
        begin = end;
    }
    return begin == call->gather_count ? SEGSUM_OK : SEGSUM_INVALID_INDEX;
}
