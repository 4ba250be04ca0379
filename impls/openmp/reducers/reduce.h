/* Picks the reducer that suits a tile's rows. */
#ifndef OPENMP_REDUCE_H
#define OPENMP_REDUCE_H

#include "bag.h"
#include "registers.h"
#include "wide.h"

#if TAKES_NARROW_ROWS
#include "narrow.h"
#include "scalars.h"
#endif

/* Short segments go through the registers, and each long one through the first cache. */
static void reduce_rows(const row_source *rows, const tile *segments, partial *results) {
    const term_source consecutive = {*rows};
    /* A narrow row is loaded as a whole vector, for which the last few have no room. */
    const int64_t safe_rows =
        rows->width < LANES ? (rows->limit - rows->values - LANES) / rows->width : INT64_MAX;
    for (int i = 0; i < segments->count;) {
        const short_segments next = rows->width <= STRIP_WIDTH
                                        ? short_segments_at(segments, i, safe_rows)
                                        : (short_segments){0};
        if (next.count > 0)
            reduce_in_registers(&consecutive, false, next, results + i * rows->width);
        else
            reduce_segment(rows, segments->starts[i], segments->lengths[i],
                           results + i * rows->width);
        i += (int)larger(next.count, 1);
    }
}

/* The tile starts at `first_row` of `slab`. Returns false for a bad index in a bag's gather. */
static bool reduce_tile(const segsum_call *call, const row_source *slab, int64_t first_row,
                        const tile *segments, partial *results) {
    if (call->kernel == SEGSUM_BAG)
        return SEGSUM_VALUE_IS_FLOAT && reduce_bags(call, slab, first_row, segments, results);

    row_source rows = *slab;
    rows.values += first_row * rows.width;
    if (rows.width * SEGSUM_VALUE_SIZE > WIDE_ROW_BYTES)
        reduce_slab(&rows, segments, results);
#if TAKES_NARROW_ROWS
    else if (rows.width == 1)
        reduce_scalars(&rows, segments, results);
    else if (2 * rows.width <= LANES)
        reduce_narrow_rows(&rows, segments, results);
#endif
    else
        reduce_rows(&rows, segments, results);
    return true;
}

#endif
