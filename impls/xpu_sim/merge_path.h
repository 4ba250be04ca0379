/* The walk over consecutive rows that the kernels share. They differ only in how they find the
 * segments' boundaries, and in whether the rows are gathered. */
#ifndef XPU_SIM_MERGE_PATH_H
#define XPU_SIM_MERGE_PATH_H

#include "rows.h"
#include "stream.h"

#include <segsum/sdk/merge_path.h>

typedef struct part part;

typedef struct {
    const char *name;
    const segsum_call *call;
    segsum_xpu_address values, output;
    /* Adding a row is one step, and writing a segment this many. */
    int64_t segment_steps;
    /* The cut before a step, which is neither the first nor past the last. */
    segsum_cut (*cut)(part *self, int64_t step);
    /* Takes the part from one cut to the next, with finish_segment() and then add_rows(). False on
     * an invalid index. The cuts are in order and in bounds. */
    bool (*walk)(part *self, segsum_cut begin, segsum_cut end);
    gather_list gather; /* if it has an address, the walk's rows are the ones that it names */

    /* run_merge_path() fills in the rest. */
    const row_arithmetic *arithmetic;
    bool has_weights;
    int64_t unit;
    strip_layout strips;
    int64_t cluster_count;
} merge_job;

/* One core's work. */
struct part {
    segsum_xpu_core *core;
    const merge_job *job;
    copy_queue queue;
    stream values, indices, output;
    stream gather, weights; /* if the job has them */
    int64_t strip, columns;
    int64_t row;       /* the next to add */
    int64_t first_row; /* that the part added to the current segment */
    row_total total;
    segsum_xpu_address scratch; /* the total's two units, free while it is not started */

    /* The first segment that the part finishes may have begun in earlier parts (see carries.c). */
    segsum_xpu_address head;
    bool awaits_head, has_head;
    int64_t head_end; /* the row after its last, counted strip after strip */
};

/* Adds the rows up to `end` to the current segment; the second then writes that segment. */
void add_rows(part *self, int64_t end);
void finish_segment(part *self, int64_t end);

segsum_status run_merge_path(void *device, merge_job job, char *message);

#endif
