/* Rows whose partials do not fit in registers, and stay in the first cache instead. Nothing here
 * reads or writes past a row, so the end of a buffer is reduced this way too. */
#include "reducers.h"
#include "row.h"

enum { MAX_WIDTH = WIDE_ROW_BYTES / SEGSUM_VALUE_SIZE };

/* `count` rows that lie `stride` values apart. */
typedef struct {
    const stored *values;
    int count;
    int64_t stride;
} row_group;

ALWAYS_INLINE void take_vector(reduction_rule rule, partial *result, row_group rows,
                               int64_t column) {
    vector group = lift_vector(rule, rows.values + column);
    for (int row = 1; row < rows.count; row++)
        group = combine_vectors(group, lift_vector(rule, rows.values + row * rows.stride + column));
    store(result + column, combine_vectors(load(result + column), group));
}

ALWAYS_INLINE void prefetch_line(row_group rows, int64_t column, int64_t bytes_ahead) {
    for (int row = 0; row < rows.count; row++)
        prefetch(rows.values + row * rows.stride + column, bytes_ahead);
}

ALWAYS_INLINE void take_rows(reduction_rule rule, partial *result, row_group rows, int64_t columns,
                             int64_t bytes_ahead) {
    int64_t column = 0;
    for (; column + LINE_WIDTH <= columns; column += LINE_WIDTH) {
        prefetch_line(rows, column, bytes_ahead);
        for (int i = 0; i < LINE_WIDTH; i += LANES)
            take_vector(rule, result, rows, column + i);
    }
    if (column < columns)
        prefetch_line(rows, column, bytes_ahead);
#pragma GCC unroll 1
    for (; column + LANES <= columns; column += LANES)
        take_vector(rule, result, rows, column);
#pragma GCC unroll 1
    for (; column < columns; column++) {
        partial group = lift(rule, rows.values[column]);
        for (int row = 1; row < rows.count; row++)
            group = combine(group, lift(rule, rows.values[row * rows.stride + column]));
        result[column] = combine(result[column], group);
    }
}

static_assert(BLOCK_ADDITIONS * WIDE_ROW_BYTES >= STREAM_COUNT * STREAM_BYTES,
              "a block of wide rows that is too long to add one by one must make streams");

static bool makes_streams(int64_t count, int64_t width) {
    return count / STREAM_COUNT * width * SEGSUM_VALUE_SIZE >= STREAM_BYTES;
}

/* Combines into `result` the first `columns` of at most BLOCK_ROWS rows. */
static __attribute__((noinline)) void take_block(reduction_rule rule, partial *result,
                                                 const stored *values, int64_t count, int64_t width,
                                                 int64_t columns) {
    const int64_t share = makes_streams(count, width) ? count / STREAM_COUNT : 0;
    const int64_t ahead = streaming_distance(STREAM_PREFETCH_BYTES);
    for (int64_t row = 0; row < share; row++) {
        const row_group rows = {values + row * width, STREAM_COUNT, share * width};
        take_rows(rule, result, rows, columns, ahead);
    }
    for (int64_t row = share * STREAM_COUNT; row < count; row++)
        take_rows(rule, result, (row_group){values + row * width, 1}, columns, PREFETCH_BYTES);
}

/* Halving adds only the logarithm of the count to a block's error. */
static __attribute__((noinline)) void reduce_by_halves(reduction_rule rule, partial *result,
                                                       const stored *values, int64_t count,
                                                       int64_t width) {
    if (count <= (makes_streams(count, width) ? BLOCK_ROWS : BLOCK_ADDITIONS)) {
        start_row(result, width);
        take_block(rule, result, values, count, width, width);
        return;
    }
    _Alignas(VECTOR_BYTES) partial second[MAX_WIDTH];
    reduce_by_halves(rule, result, values, count / 2, width);
    reduce_by_halves(rule, second, values + count / 2 * width, count - count / 2, width);
    combine_rows(result, second, width);
}

/* Many narrow rows are reduced as fewer wide ones. That leaves one wide row, which is folded in
 * half until it is narrow again. */
static void reduce_folded(reduction_rule rule, partial *result, const stored *values, int64_t count,
                          int64_t width) {
    int64_t wide = width;
    while (2 * wide <= smaller(MAX_WIDTH, count * width / FOLDED_ROWS))
        wide *= 2;
    const int64_t wide_count = count * width / wide, rest = count * width % wide;

    _Alignas(VECTOR_BYTES) partial row[MAX_WIDTH];
    reduce_by_halves(rule, row, values, wide_count, wide);
    take_block(rule, row, values + wide_count * wide, 1, rest, rest);
    for (wide /= 2; wide >= width; wide /= 2)
        combine_rows(row, row + wide, wide);
    memcpy(result, row, (size_t)width * sizeof *result);
}

void IN_BUILD(reduce_segment)(const row_source *rows, int64_t start, int64_t length,
                              partial *result) {
    const stored *values = rows->values + start * rows->width;
    if (length <= BLOCK_ADDITIONS)
        reduce_by_halves(rows->rule, result, values, length, rows->width);
    else
        reduce_folded(rows->rule, result, values, length, rows->width);
}

/* The partition keeps such a tile to one segment, and that to one block. */
void IN_BUILD(reduce_slab)(const row_source *rows, const tile *segments, partial *results) {
    start_row(results, rows->columns);
    take_block(rows->rule, results, rows->values, segments->lengths[0], rows->width, rows->columns);
}
