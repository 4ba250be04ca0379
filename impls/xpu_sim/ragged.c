/* Each core searches the splits for its two cuts, then streams the splits between them. It holds
 * each split between the one before and its own last row; the parts join up, so together they check
 * them all. A segment weighs as many rows as its split and its output are bytes to copy. */
#include "ragged.h"

#include "indices.h"
#include "kernels.h"

segsum_cut cut_by_splits(part *self, int64_t step) {
    const int64_t segment_count = self->job->call->segment_count;
    const int64_t weight = self->job->segment_steps;
    const index_list inner_splits = {SEGSUM_XPU_INDICES + INDEX_BYTES, segment_count - 1};
    const int64_t segment =
        count_indices_before(self->core, self->scratch, inner_splits, weight, step);
    /* The step may fall among those that write the segment, after its last row. */
    const int64_t segment_end = fetch_index(self->core, self->scratch, segment + 1);
    return (segsum_cut){segment, smaller(step - segment * weight, segment_end)};
}

bool walk_by_splits(part *self, segsum_cut begin, segsum_cut end) {
    stream *splits = &self->indices;
    const int64_t first = begin.segment == 0 ? 0 : begin.segment + 1;
    start_reading_indices(splits, first, end.segment + 1);
    if (first == 0 && load_index(self->core, stream_read(splits, 0)) != 0)
        return false;

    for (int64_t segment = begin.segment; segment < end.segment; segment++) {
        const int64_t split = load_index(self->core, stream_read(splits, segment + 1));
        if (split < self->row || split > end.row)
            return false;
        finish_segment(self, split);
    }
    add_rows(self, end.row);
    return true;
}

segsum_status run_ragged(void *device, const segsum_call *call, char *message) {
    const int64_t row_bytes = call->width * arithmetic_of(call)->stored_bytes;
    const merge_job job = {"ragged",
                           call,
                           SEGSUM_XPU_VALUES,
                           SEGSUM_XPU_OUTPUT,
                           .segment_steps = 1 + INDEX_BYTES / row_bytes,
                           cut_by_splits,
                           walk_by_splits};
    return run_merge_path(device, job, message);
}
