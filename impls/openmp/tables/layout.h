/* Where the unsorted kernel's tables, counts and spills lie in the workspace. */
#ifndef OPENMP_LAYOUT_H
#define OPENMP_LAYOUT_H

#include "spills.h"

typedef struct {
    const segsum_call *call;
    unsorted_partition partition;
} table_set;

static void *piece_at(const table_set *tables, piece_list pieces, int64_t index) {
    char *workspace = segsum_address(tables->call->workspace);
    return workspace + pieces.offset + index * pieces.bytes;
}

static void *table_at(const table_set *tables, int64_t index) {
    const unsorted_partition *partition = &tables->partition;
    if (index == 0 && partition->output_is_table)
        return segsum_address(tables->call->output);
    return piece_at(tables, partition->tables, index - partition->output_is_table);
}

/* How many rows each segment has had in that table. NULL if the reduction does not ask. */
static int64_t *counts_at(const table_set *tables, int64_t index) {
    const piece_list counts = tables->partition.counts;
    return counts.bytes ? piece_at(tables, counts, index) : NULL;
}

static spill_list spills_at(const table_set *tables, int64_t index, int64_t task) {
    const unsorted_partition *partition = &tables->partition;
    return (spill_list){
        .table = table_at(tables, index),
        .table_size = tables->call->segment_count * tables->call->width,
        .group_size = tables->call->width << partition->group_bits,
        .tallies = piece_at(tables, partition->tallies, index),
        .slots = piece_at(tables, partition->slots, index),
        .groups = piece_at(tables, partition->spilled_groups, task),
        .totals = piece_at(tables, partition->totals, task),
    };
}

#endif
