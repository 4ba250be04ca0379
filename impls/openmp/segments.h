/* The sum over consecutive rows that ragged, sorted and axis share. Each of the three only says
 * where its segments end; segments_tmpl.c divides the work and picks a way to sum each tile. */
#ifndef OPENMP_SEGMENTS_H
#define OPENMP_SEGMENTS_H

#include "kernels.h"
#include "lanes.h"
#include "partition.h"

#include <segsum/sdk/merge_path.h>

/* Segment i is lengths[i] rows of `values` from row starts[i], and goes to row i of `output`. */
typedef struct {
    _Alignas(CACHE_LINE_BYTES) int32_t starts[TILE_SEGMENTS];
    int32_t lengths[TILE_SEGMENTS];
    const segsum_value *values;
    const segsum_value *limit; /* the end of the whole buffer, up to which loads may overshoot */
    segsum_value *output;
    int count;
} tile;

static inline int32_t rows_in(const tile *segments) {
    return segments->starts[segments->count - 1] + segments->lengths[segments->count - 1];
}

typedef struct {
    /* Where the merge path stands after `step` steps. */
    segsum_cut (*cut)(const segsum_call *call, int64_t step);
    /* Fills in the starts and lengths of next->count segments that lie in the `row_count` rows at
     * `from`. Returns false if the indices are invalid. */
    bool (*read_tile)(const segsum_call *call, segsum_cut from, int64_t row_count, tile *next);
    /* Optional: whether `row_count` rows at `from`, in a segment that goes on, are valid. */
    bool (*check_rest)(const segsum_call *call, segsum_cut from, int64_t row_count);
} boundaries;

segsum_status TIERED(sum_segments)(const segsum_call *call, const boundaries *source,
                                   int thread_count);

/* Tiles of width 1 (scalars_tmpl.c), and of rows up to WIDE_ROW_BYTES (rows_tmpl.c). */
void TIERED(sum_scalars)(tile *segments);
void TIERED(sum_rows)(const tile *segments, int64_t width);

/* One segment (wide_tmpl.c): any number of rows up to WIDE_ROW_BYTES, or the first `columns` of at
 * most BLOCK_ROWS rows of any width. */
void TIERED(sum_segment)(segsum_value *sums, const segsum_value *values, int64_t count,
                         int64_t width);
void TIERED(sum_block)(segsum_value *sums, const segsum_value *values, int64_t count, int64_t width,
                       int64_t columns);

#endif
