/* What ragged.c, sorted.c and axis.c tell the walk of merge_path_tmpl.c: where segments end.
 *
 * The walk counts rows. In a bag those are its terms: the entries of `gather`. */
#ifndef OPENMP_TILE_H
#define OPENMP_TILE_H

#include "tuning.h"

#include <segsum/sdk/merge_path.h>

/* A few consecutive segments of one part (in impls/cuda, a tile is a whole part). Segment i is
 * lengths[i] rows, from the tile's row starts[i]. */
typedef struct {
    _Alignas(CACHE_LINE_BYTES) int32_t starts[TILE_SEGMENTS];
    int32_t lengths[TILE_SEGMENTS];
    int count;
} tile;

static inline int32_t rows_in(const tile *segments) {
    return segments->starts[segments->count - 1] + segments->lengths[segments->count - 1];
}

/* Consecutive segments of one length, from 1 to MAX_EVEN_LENGTH, which need no tile. */
typedef struct {
    int64_t count;
    int length;
} even_stretch;

/* Each function looks at the stretch of the path from `at` to `end`. */
typedef struct {
    /* Where the merge path stands after `step` steps. */
    segsum_cut (*cut)(const segsum_call *call, int64_t step);
    /* Fills in the starts and lengths of the next next->count segments. The first is taken to start
     * at `at`, even if it began earlier. Returns false if the indices are invalid. */
    bool (*read_tile)(const segsum_call *call, segsum_cut at, segsum_cut end, tile *next);
    /* Optional: whether the indices are valid in a stretch where no segment ends. */
    bool (*check_rest)(const segsum_call *call, segsum_cut at, segsum_cut end);
    /* Optional: the valid even stretch that starts at `at`. Its count is 0 if there is none. */
    even_stretch (*find_even)(const segsum_call *call, segsum_cut at, segsum_cut end);
} boundaries;

#endif
