/* What every reducer is given. A reducer leaves a row of partials for each of a tile's segments. */
#ifndef OPENMP_ROWS_H
#define OPENMP_ROWS_H

#include "partition.h"
#include "tile.h"
#include "vectors/prefetch.h"
#include "vectors/row.h"

typedef struct {
    reduction_rule rule;
    streaming_distances ahead;
    const stored *values; /* the row that a tile's starts count from */
    const stored *limit;  /* the end of the whole buffer, which no load may pass */
    int64_t width;
    int64_t columns; /* how many to reduce: all, unless the rows are cut into slabs */
} row_source;

static inline row_source rows_of(const segsum_call *call, range columns) {
    const stored *values = segsum_address(call->values);
    return (row_source){rule_of(call),
                        distances_for(call),
                        values + columns.begin,
                        values + call->row_count * call->width,
                        call->width,
                        columns.end - columns.begin};
}

/* Rows of less than a vector are loaded and stored as whole vectors, and scalars in whole groups.
 * So this many partials after the last result may be spoilt. */
enum { MAX_OVERRUN = GROUP_SEGMENTS };

static inline int64_t overrun_of(const row_source *rows) {
    return rows->width < LANES ? MAX_OVERRUN : 0;
}

#endif
