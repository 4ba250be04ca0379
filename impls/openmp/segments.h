/* The sum over consecutive rows that ragged, sorted and axis share. Each of the three only says
 * where its segments end; segments_tmpl.c divides the work and picks a way to sum each part. */
#ifndef OPENMP_SEGMENTS_H
#define OPENMP_SEGMENTS_H

#include "kernels.h"
#include "partition.h"
#include "vector.h"

#include <segsum/sdk/merge_path.h>

/* Segment i is lengths[i] rows of `values` from row starts[i], and goes to row i of `output`. */
typedef struct {
    _Alignas(VECTOR_BYTES) int32_t starts[TILE_SEGMENTS];
    int32_t lengths[TILE_SEGMENTS];
    const segsum_value *values;
    const segsum_value *limit; /* the end of the whole buffer, up to which loads may overshoot */
    segsum_value *output;
    int count;
} tile;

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

/* A stretch of the merge path, read a tile at a time. */
typedef struct {
    const segsum_call *call;
    const boundaries *source;
    segsum_cut at, end;
    segsum_value *carry; /* takes the sum of the rows after the last segment that ends here */
    bool is_finished, is_invalid;
} part;

/* Returns false at the end of the part, or at an invalid index. */
bool TIERED(next_tile)(part *from, tile *next);

/* The ways to sum. */
bool TIERED(sum_scalars)(tile *segments, bool may_decline);
void TIERED(sum_narrow_rows)(const tile *segments, int64_t width);
void TIERED(sum_wide_rows)(const tile *segments, int64_t width, int64_t left, int64_t columns);
void TIERED(sum_in_lockstep)(part parts[STREAM_COUNT]);

#endif
