/* Each core searches the ids for its two cuts, then streams the ids between them. Each segment in
 * turn takes the run of rows that carry its id, found eight ids at a time. An id that is negative,
 * too large or out of order is never taken, so the ids are valid exactly when no row is left. */
#include "indices.h"
#include "kernels.h"
#include "merge_path.h"

static segsum_cut cut(part *self, int64_t step) {
    const index_list ids = {SEGSUM_XPU_INDICES, self->job->call->row_count};
    const int64_t row = count_indices_before(self->core, self->scratch, ids, 1, step);
    return (segsum_cut){step - row, row};
}

/* The first of the part's remaining rows whose id is not `segment`. Loads are aligned, so the first
 * may skip some lanes. */
static int64_t run_end(part *self, int64_t segment) {
    stream *ids = &self->indices;
    int64_t row = self->row;
    while (row < ids->limit) {
        const segsum_xpu_address address = stream_read(ids, row);
        const int64_t skew = (int64_t)(address % VECTOR_BYTES);
        const int64_t count = smaller(ids->end - row, (VECTOR_BYTES - skew) / INDEX_BYTES);
        const segsum_xpu_mask mask = segsum_xpu_first(count * INDEX_BYTES) << skew;
        const segsum_xpu_vector loaded = segsum_xpu_load_vector(self->core, address - skew, mask);
        const segsum_xpu_mask others =
            mask & ~segsum_xpu_equal(self->core, SEGSUM_INT64, loaded, in_every_lane(segment));
        if (others)
            return row + (__builtin_ctzll(others) - skew) / INDEX_BYTES;
        row += count;
    }
    return row;
}

static bool walk(part *self, segsum_cut begin, segsum_cut end) {
    const segsum_call *call = self->job->call;
    const bool forbids_gaps = call->kernel == SEGSUM_SORTED_NO_GAPS;
    /* The first segment's rows may all lie before the cut. */
    bool has_rows = forbids_gaps && begin.row > 0 &&
                    fetch_index(self->core, self->scratch, begin.row - 1) == begin.segment;
    start_reading_indices(&self->indices, begin.row, end.row);

    for (int64_t segment = begin.segment; segment < end.segment; segment++) {
        const int64_t first = self->row, last = run_end(self, segment);
        const bool is_gap = !has_rows && last == first && first > 0 && first < call->row_count;
        if (is_gap && forbids_gaps)
            return false;
        finish_segment(self, last);
        has_rows = false;
    }
    add_rows(self, run_end(self, end.segment));
    return self->row == end.row;
}

segsum_status run_sorted(void *device, const segsum_call *call, char *message) {
    const merge_job job = {"sorted", call, SEGSUM_XPU_VALUES, SEGSUM_XPU_OUTPUT, .segment_steps = 1,
                           cut,      walk};
    return run_merge_path(device, job, message);
}
