/* Rows of a few vectors, whose partials stay in registers. A segment holds enough work to hide the
 * mispredicted exit of its loop.
 *
 * A row's last vectors overshoot into the next row. Those lanes come to nonsense, which lands where
 * the next result overwrites it. */
#include "reducers.h"

ALWAYS_INLINE void reduce_in_registers(int vector_count, const row_source *rows,
                                       const tile *segments, partial *results) {
    const reduction_rule rule = rows->rule;
    const stored *values = rows->values;
    const int64_t width = rows->width, room = rows->limit - values - vector_count * LANES;
    const int64_t ahead = rows->ahead.reading;

    for (int i = 0, count = segments->count; i < count; i++, results += width) {
        const int64_t start = segments->starts[i], length = segments->lengths[i];
        if (length > BLOCK_ADDITIONS || (start + length) * width > room) {
            IN_BUILD(reduce_segment)(rows, start, length, results);
            continue;
        }
        vector result[MAX_ROW_VECTORS];
        UNROLLED
        for (int v = 0; v < vector_count; v++)
            result[v] = identity_vector();
        const stored *row = values + start * width, *end = row + length * width;
        for (; row < end; row += width) {
            prefetch_span(row, vector_count * LOAD_BYTES, ahead);
            UNROLLED
            for (int v = 0; v < vector_count; v++)
                result[v] = combine_vectors(result[v], lift_vector(rule, row + v * LANES));
        }
        UNROLLED
        for (int v = 0; v < vector_count; v++)
            store(results + v * LANES, result[v]);
    }
}

static void reduce_in_memory(const row_source *rows, const tile *segments, partial *results) {
    for (int i = 0; i < segments->count; i++, results += rows->width)
        IN_BUILD(reduce_segment)(rows, segments->starts[i], segments->lengths[i], results);
}

void IN_BUILD(reduce_rows)(const row_source *rows, const tile *segments, partial *results) {
    if (rows->width <= LANES)
        reduce_in_registers(1, rows, segments, results);
    else if (rows->width <= 2 * LANES)
        reduce_in_registers(2, rows, segments, results);
    else if (rows->width <= 4 * LANES)
        reduce_in_registers(4, rows, segments, results);
    else if (rows->width <= MAX_ROW_VECTORS * LANES)
        reduce_in_registers(MAX_ROW_VECTORS, rows, segments, results);
    else
        reduce_in_memory(rows, segments, results);
}
