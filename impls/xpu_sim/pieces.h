/* One core fills each piece of each chunk's table (see tables.h). It scans all the chunk's ids, and
 * adds the rows that belong to its segments. The walk is in local_pieces.c for a piece that fits
 * local memory, and in global_pieces.c for one that does not. This is what they share. */
#ifndef XPU_SIM_PIECES_H
#define XPU_SIM_PIECES_H

#include "stream.h"
#include "tables.h"

typedef struct {
    segsum_xpu_core *core;
    const table_plan *plan;
    int64_t first_row, end_row;         /* its chunk */
    int64_t first_segment, end_segment; /* its owner's range */
    int64_t columns;                    /* its strip */
    global_rows values, table;
    global_rows counts; /* of no bytes, unless this piece keeps them */
} piece;

static inline int64_t piece_count(const table_plan *plan) {
    return plan->chunk_count * plan->owner_count * plan->strips.count;
}

piece find_piece(segsum_xpu_core *core, const table_plan *plan, int64_t number);

/* Picks a piece's own rows out of its chunk, a vector of ids at a time. */
typedef struct {
    const piece *own;
    stream *ids;
    int64_t next_row; /* the first after the vector's */
    segsum_xpu_vector vector;
    segsum_xpu_mask unvisited; /* the vector's lanes that are the piece's own, and still to come */
    int64_t row, segment;      /* what next_own_row() has found */
} row_scan;

row_scan start_scan(const piece *own, stream *ids);
/* False at the chunk's end. It reports an id that is too large, and passes over it. */
bool next_own_row(row_scan *scan);

/* Where local memory holds what a piece has of one segment, or of several in a row. */
typedef struct {
    segsum_xpu_address partials, count;
    segsum_xpu_address losses; /* if the plan is compensated */
} entry;

void add_to_entry(const piece *own, segsum_xpu_address row, entry into);
void fill_with_identity(const piece *own, segsum_xpu_address partials, int64_t segment_count);

/* The two kernels. Their argument is the plan. */
void fill_local_pieces(segsum_xpu_core *core, const void *arguments);
void fill_global_pieces(segsum_xpu_core *core, const void *arguments);

#endif
