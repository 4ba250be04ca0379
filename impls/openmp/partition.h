/* How a call is divided among tasks, and the workspace that this takes. */
#ifndef OPENMP_PARTITION_H
#define OPENMP_PARTITION_H

#include "tuning.h"

#include <segsum/sdk/dispatch.h>
#include <segsum/sdk/merge_path.h>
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

typedef struct {
    int64_t begin, end;
} range;

/* One of `share_count` shares of `count` things, which differ in size by one at most. */
static inline range share_of(int64_t count, int64_t index, int64_t share_count) {
    const int64_t size = count / share_count, larger_count = count % share_count;
    const int64_t begin = index * size + smaller(index, larger_count);
    return (range){begin, begin + size + (index < larger_count)};
}

/* Halves are added as float32. */
static inline int64_t partial_size(segsum_dtype dtype) {
    return larger((int64_t)segsum_element_size(dtype), sizeof(float));
}

/* The threads worth starting for a pass over this many bytes. */
static inline int threads_for(int64_t bytes, int thread_count) {
    return bytes < THREADED_BYTES ? 1 : thread_count;
}

typedef struct {
    segsum_cut start;
    int32_t head_length, carry_length; /* in rows */
} part_record;

/* All but unsorted. It depends on the sizes alone, never on the thread count. */
typedef struct {
    int64_t bytes;
    int64_t part_count, part_steps; /* along the merge path */
    int64_t slab_count;             /* across the columns */
    int64_t tile_segments;
    size_t workspace; /* the parts' records, then a carry and a head for each cut between parts */
} segment_partition;

segment_partition partition_segments(const segsum_call *call);
range slab_columns(const segment_partition *partition, const segsum_call *call, int64_t slab);

/* Equal pieces of the workspace, one after another. Unused ones have no bytes. */
typedef struct {
    int64_t offset, bytes;
} piece_list;

/* Unsorted. A table has a row for each segment. Each table takes a range of the rows, and each of
 * its owners a range of the ids. */
typedef struct {
    int64_t table_count, owner_count;
    bool is_tallied;      /* the tables hold partials (spills.h), and not cells (cells.h) */
    int group_bits;       /* an owner has whole groups, each of 2^group_bits segments */
    bool output_is_table; /* the first one, which then has no piece */
    piece_list tables, counts, tallies, slots; /* a piece for each table */
    piece_list spilled_groups, totals;         /* for each owner of each table */
    size_t workspace;
} unsorted_partition;

static inline int64_t group_count(const unsorted_partition *partition, const segsum_call *call) {
    return divide_up(call->segment_count, INT64_C(1) << partition->group_bits);
}

unsorted_partition partition_unsorted(const segsum_call *call, int thread_count);

#endif
