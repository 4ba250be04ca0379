/* The sum over consecutive rows that ragged, sorted and axis share. They differ only in how they
 * find the segments' boundaries. */
#ifndef XPU_SIM_CONTIGUOUS_H
#define XPU_SIM_CONTIGUOUS_H

#include "lanes.h"
#include "stream.h"

#include <segsum/sdk/merge_path.h>

typedef struct part part;

typedef struct {
    const char *name;
    const segsum_call *call;
    segsum_xpu_address values;
    /* Adding a row is one step, and writing a segment this many. */
    int64_t segment_steps;
    /* The cut before a step, which is neither the first nor past the last. */
    segsum_cut (*cut)(part *self, int64_t step);
    /* Takes the part from one cut to the next, with finish_segment() and then add_rows(). False on
     * an invalid index. The cuts are in order and in bounds. */
    bool (*walk)(part *self, segsum_cut begin, segsum_cut end);

    /* sum_contiguous() fills in the rest. */
    int64_t unit;
    strip_layout strips;
    int64_t cluster_count;
} contiguous_job;

/* One core's work. */
struct part {
    segsum_xpu_core *core;
    const contiguous_job *job;
    copy_queue queue;
    stream values, indices, output;
    int64_t row; /* the next to add */
    /* The two halves of a vector_total, a strip wide, for a segment that spans tiles. */
    segsum_xpu_address sums, losses;
    bool has_total;
    segsum_xpu_address scratch; /* a strip of local memory; has_total makes it unavailable */
};

/* Adds the rows up to `end` to the current segment; the second then writes that segment. */
void SEGSUM_TYPED(add_rows)(part *self, int64_t end);
void SEGSUM_TYPED(finish_segment)(part *self, int64_t end);

segsum_status SEGSUM_TYPED(sum_contiguous)(void *device, contiguous_job job, char *message);

/* The axis kernel, on values at any global address. */
segsum_status SEGSUM_TYPED(sum_axis)(void *device, const segsum_call *call,
                                     segsum_xpu_address values, char *message);

#endif
