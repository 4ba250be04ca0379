/* How a call is divided among tasks, and the workspace that this takes. */
#ifndef OPENMP_PARTITION_H
#define OPENMP_PARTITION_H

#include "tuning.h"

#include <segsum/plugin.h>
#include <stdbool.h>

static inline int64_t smaller(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t larger(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static inline int64_t divide_up(int64_t dividend, int64_t divisor) {
    return (dividend + divisor - 1) / divisor;
}

/* The threads worth starting for a pass over this many bytes. */
static inline int threads_for(int64_t bytes, int thread_count) {
    return bytes < THREADED_BYTES ? 1 : thread_count;
}

/* Ragged, sorted and axis. It depends on the sizes alone, never on the thread count. */
typedef struct {
    int64_t bytes;
    int64_t part_count, part_steps; /* along the merge path */
    int64_t slab_count, slab_width; /* across the columns */
    bool has_wide_rows;
    size_t workspace; /* the cuts, then a row of carries for each cut between parts */
} segment_partition;

segment_partition partition_segments(const segsum_call *call);

/* Unsorted. Each copy of the output sums a range of rows; each of its owners, a range of ids. */
typedef struct {
    int64_t copy_count, owner_count;
    int64_t copy_stride; /* in elements */
    size_t workspace;    /* every copy but the first, which is the output itself */
} unsorted_partition;

unsorted_partition partition_unsorted(const segsum_call *call, int thread_count);

#endif
