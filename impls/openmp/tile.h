/* What ragged, sorted and axis tell the walk of merge_path_tmpl.c: where their segments end. */
#ifndef OPENMP_TILE_H
#define OPENMP_TILE_H

#include "kernels.h"
#include "tuning.h"

#include <segsum/sdk/merge_path.h>

/* Consecutive segments. Segment i is lengths[i] rows, from the tile's row starts[i]. */
typedef struct {
    _Alignas(CACHE_LINE_BYTES) int32_t starts[TILE_SEGMENTS];
    int32_t lengths[TILE_SEGMENTS];
    int count;
    const uint64_t *splits; /* that it was read from, or NULL */
} tile;

static inline int32_t rows_in(const tile *segments) {
    return segments->starts[segments->count - 1] + segments->lengths[segments->count - 1];
}

/* Consecutive segments of the same length, from 1 to SHORT_EVEN_RUN, which need no tile. */
typedef struct {
    int64_t count;
    int length;
} even_stretch;

typedef struct {
    /* Where the merge path stands after `step` steps. */
    segsum_cut (*cut)(const segsum_call *call, int64_t step);
    /* Fills in the starts and lengths of next->count segments that lie in the `row_count` rows at
     * `from`. Returns false if the indices are invalid. */
    bool (*read_tile)(const segsum_call *call, segsum_cut from, int64_t row_count, tile *next);
    /* Optional: the stretch at `from`, if there is a valid one before `end`. */
    even_stretch (*find_even)(const segsum_call *call, segsum_cut from, segsum_cut end);
    /* Optional: whether `row_count` rows at `from`, in a segment that goes on, are valid. */
    bool (*check_rest)(const segsum_call *call, segsum_cut from, int64_t row_count);
} boundaries;

typedef segsum_status walk_function(const segsum_call *call, const boundaries *source,
                                    int thread_count);
DECLARE_BUILDS(walk_function, walk);

#endif
