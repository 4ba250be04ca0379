/* A bag is a ragged segment whose rows are looked up, so bags are cut and walked as ragged segments
 * are. Only the stream of values differs (see stream.c): it checks each index, and fetches each row
 * with a copy of its own. That takes at least a burst, so a row weighs as much as a bag. */
#include "kernels.h"
#include "ragged.h"

segsum_status run_bag(void *device, const segsum_call *call, char *message) {
    const merge_job job = {"bag",
                           call,
                           SEGSUM_XPU_VALUES,
                           SEGSUM_XPU_OUTPUT,
                           .segment_steps = 1,
                           cut_by_splits,
                           walk_by_splits,
                           .gather = {SEGSUM_XPU_GATHER, .row_mask = -1, call->row_count}};
    return run_merge_path(device, job, message);
}
