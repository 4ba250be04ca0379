/* [outer, n, inner] reduced over n is `outer` segments of n rows each, `inner` wide. */
#include "kernels.h"
#include "segment.h"

segsum_status SEGSUM_TYPED(axis)(const segsum_call *call) {
    const int64_t length = call->segment_length;
    for (int64_t segment = 0; segment < call->segment_count; segment++)
        reduce_segment(call, segment, segment * length, (segment + 1) * length);
    return SEGSUM_OK;
}
