/* The ways to reduce a tile's segments. Each leaves a row of partials for each segment in
 * `results`, and may spoil up to RESULTS_SLACK more after them.
 *
 * To load fewer values than a vector holds, most load it whole and ignore the rest. They take a
 * slower way only where that would pass the end of the buffer. */
#ifndef OPENMP_REDUCERS_H
#define OPENMP_REDUCERS_H

#include "partition.h"
#include "prefetch.h"
#include "tile.h"
#include "vector.h"

enum { MAX_ROW_VECTORS = 8, RESULTS_SLACK = 2 * GROUP_SEGMENTS };
static_assert(MAX_ROW_VECTORS * LANES <= RESULTS_SLACK, "a reducer may spoil a row of registers");

/* The rows that a tile's starts count from. */
typedef struct {
    reduction_rule rule;
    streaming_distances ahead;
    const stored *values, *limit; /* `limit` is the end of the whole buffer */
    int64_t width;
    int64_t columns; /* how many to reduce: all, unless the rows are cut into slabs */
} row_source;

typedef void tile_reducer(const row_source *rows, const tile *segments, partial *results);

/* For rows of one value, of up to NARROW_ROW_BYTES, of up to WIDE_ROW_BYTES, and of any width. */
tile_reducer IN_SHORT_BUILD(reduce_scalars), IN_SHORT_BUILD(reduce_narrow_rows);
tile_reducer IN_BUILD(reduce_rows), IN_BUILD(reduce_slab);

/* One segment of any length, whose rows take up to WIDE_ROW_BYTES. It spoils nothing. */
void IN_BUILD(reduce_segment)(const row_source *rows, int64_t start, int64_t length,
                              partial *result);

/* A bag's terms name its rows, and `rows->values` is the table. Returns false for a bad index. */
typedef struct {
    const int64_t *gather;
    const stored *weights; /* or NULL */
    int64_t count;         /* from here to the end of the call's */
    int64_t table_rows;
} bag_terms;
typedef bool bag_reducer(const row_source *rows, const bag_terms *terms, const tile *bags,
                         partial *results);
bag_reducer IN_BUILD(reduce_bags), IN_SHORT_BUILD(reduce_bags);

/* A stretch of scalars, which goes straight on to finish. A caller that lets it skip the cache
 * must then call await_uncached_stores(). */
void IN_SHORT_BUILD(finish_even)(const row_source *rows, even_stretch runs, stored *output,
                                 bool skips_cache);

#endif
