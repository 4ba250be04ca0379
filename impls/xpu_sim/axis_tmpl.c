/* [outer, n, inner] summed over n is `outer` segments of n rows each, `inner` wide, so the cuts
 * need no search. The whole-tensor sum is one segment: every core leaves a carry, and all the
 * adding up happens in shared memory and the second launch. */
#include "contiguous.h"
#include "kernels.h"

static segsum_cut cut(part *self, int64_t step) {
    return segsum_cut_even(self->job->call->segment_length, step);
}

static bool walk(part *self, segsum_cut begin, segsum_cut end) {
    for (int64_t segment = begin.segment; segment < end.segment; segment++)
        SEGSUM_TYPED(finish_segment)(self, (segment + 1) * self->job->call->segment_length);
    SEGSUM_TYPED(add_rows)(self, end.row);
    return true;
}

segsum_status SEGSUM_TYPED(sum_axis)(void *device, const segsum_call *call,
                                     segsum_xpu_address values, char *message) {
    const contiguous_job job = {"axis", call, values, .segment_steps = 1, cut, walk};
    return SEGSUM_TYPED(sum_contiguous)(device, job, message);
}

segsum_status SEGSUM_TYPED(axis)(void *device, const segsum_call *call, char *message) {
    return SEGSUM_TYPED(sum_axis)(device, call, SEGSUM_XPU_VALUES, message);
}
