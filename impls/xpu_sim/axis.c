/* [outer, n, inner] reduced over n is `outer` segments of n rows each, `inner` wide, so the cuts
 * need no search. The whole-tensor sum is one segment: every core leaves a carry, and all the
 * adding up happens in shared memory and the second launch. */
#include "kernels.h"
#include "merge_path.h"

static segsum_cut cut(part *self, int64_t step) {
    return segsum_cut_even(self->job->call->segment_length, step);
}

static bool walk(part *self, segsum_cut begin, segsum_cut end) {
    for (int64_t segment = begin.segment; segment < end.segment; segment++)
        finish_segment(self, (segment + 1) * self->job->call->segment_length);
    add_rows(self, end.row);
    return true;
}

segsum_status reduce_axis(void *device, const segsum_call *call, segsum_xpu_address values,
                          segsum_xpu_address output, char *message) {
    const merge_job job = {"axis", call, values, output, .segment_steps = 1, cut, walk};
    return run_merge_path(device, job, message);
}

segsum_status run_axis(void *device, const segsum_call *call, char *message) {
    return reduce_axis(device, call, SEGSUM_XPU_VALUES, SEGSUM_XPU_OUTPUT, message);
}
