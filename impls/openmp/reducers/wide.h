/* Partials that stay in the first cache: those of rows that do not fit in registers, and of long
 * segments of any width above 1. Nothing here reads or writes past a row, so the end of a buffer is
 * reduced this way too. */
#ifndef OPENMP_WIDE_H
#define OPENMP_WIDE_H

#include "rows.h"

enum { MAX_WIDTH = WIDE_ROW_BYTES / SEGSUM_VALUE_SIZE };

/* `count` rows that lie `stride` values apart. They are neighbours, or else each is in a stream of
 * its own. */
typedef struct {
    const stored *values;
    int count;
    int64_t stride;
    int64_t ahead; /* how far to prefetch */
    bool are_neighbours;
} row_group;

ALWAYS_INLINE void take_vector(reduction_rule rule, partial *result, row_group rows,
                               int64_t column) {
    vector group = lift_vector(rule, rows.values + column);
    for (int row = 1; row < rows.count; row++)
        group = combine_vectors(group, lift_vector(rule, rows.values + row * rows.stride + column));
    store(result + column, combine_vectors(load(result + column), group));
}

/* A line for each row. Neighbours are fetched as one stream. */
ALWAYS_INLINE void prefetch_lines(row_group rows, int64_t column) {
    if (rows.are_neighbours)
        prefetch_span(rows.values + rows.count * column, rows.count * CACHE_LINE_BYTES, rows.ahead);
    else if (rows.ahead > 0)
        for (int row = 0; row < rows.count; row++)
            prefetch(rows.values + row * rows.stride + column, rows.ahead);
}

ALWAYS_INLINE void take_row_group(reduction_rule rule, partial *result, row_group rows,
                                  int64_t columns) {
    int64_t column = 0;
    for (; column + LINE_WIDTH <= columns; column += LINE_WIDTH) {
        prefetch_lines(rows, column);
        for (int i = 0; i < LINE_WIDTH; i += LANES)
            take_vector(rule, result, rows, column + i);
    }
    if (column < columns)
        prefetch_lines(rows, column);
#pragma GCC unroll 1
    for (; column + LANES <= columns; column += LANES)
        take_vector(rule, result, rows, column);
#pragma GCC unroll 1
    for (; column < columns; column++) {
        partial group = lift(rule, rows.values[column]);
        for (int row = 1; row < rows.count; row++)
            group = combine(group, lift(rule, rows.values[row * rows.stride + column]));
        // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): start_row() has set every column
        result[column] = combine(result[column], group);
    }
}

static_assert(BLOCK_ADDITIONS * WIDE_ROW_BYTES >= STREAM_COUNT * STREAM_BYTES,
              "a block of wide rows that is too long to add one by one must make streams");

static bool makes_streams(int64_t count, int64_t width) {
    return count / STREAM_COUNT * width * SEGSUM_VALUE_SIZE >= STREAM_BYTES;
}

/* Combines into `result` the first `columns` of at most BLOCK_ROWS rows. */
static __attribute__((noinline)) void take_block(const row_source *source, partial *result,
                                                 const stored *values, int64_t count, int64_t width,
                                                 int64_t columns) {
    const reduction_rule rule = source->rule;
    int64_t row = 0;
    if (makes_streams(count, width)) {
        const int64_t share = count / STREAM_COUNT;
        row_group rows = {values, STREAM_COUNT, share * width, distance_in_streams()};
        for (; row < share * STREAM_COUNT; row += STREAM_COUNT, rows.values += width)
            take_row_group(rule, result, rows, columns);
    } else if (STREAM_COUNT * width * SEGSUM_VALUE_SIZE <= PREFETCH_BYTES) {
        /* Several rows at a time, so that the partials are loaded and stored less often. */
        row_group rows = {values, STREAM_COUNT, width, source->ahead.with_stores, true};
        for (; row + STREAM_COUNT <= count;
             row += STREAM_COUNT, rows.values += STREAM_COUNT * width)
            take_row_group(rule, result, rows, columns);
    }
    for (; row < count; row++)
        take_row_group(rule, result,
                       (row_group){values + row * width, 1, 0, source->ahead.with_stores, true},
                       columns);
}

/* Halving adds only the logarithm of the count to a block's error. */
static __attribute__((noinline)) void reduce_by_halves(const row_source *source, partial *result,
                                                       const stored *values, int64_t count,
                                                       int64_t width) {
    if (count <= (makes_streams(count, width) ? BLOCK_ROWS : BLOCK_ADDITIONS)) {
        start_row(result, width);
        take_block(source, result, values, count, width, width);
        return;
    }
    _Alignas(VECTOR_BYTES) partial second[MAX_WIDTH];
    reduce_by_halves(source, result, values, count / 2, width);
    reduce_by_halves(source, second, values + count / 2 * width, count - count / 2, width);
    combine_rows(result, second, width);
}

/* Many narrow rows are reduced as fewer wide ones. That leaves one wide row, which is folded in
 * half until it is narrow again. */
static void reduce_folded(const row_source *source, partial *result, const stored *values,
                          int64_t count, int64_t width) {
    int64_t wide = width;
    while (2 * wide <= smaller(MAX_WIDTH, count * width / FOLDED_ROWS))
        wide *= 2;
    const int64_t wide_count = count * width / wide, rest = count * width % wide;

    _Alignas(VECTOR_BYTES) partial row[MAX_WIDTH];
    reduce_by_halves(source, row, values, wide_count, wide);
    take_block(source, row, values + wide_count * wide, 1, rest, rest);
    for (wide /= 2; wide >= width; wide /= 2)
        combine_rows(row, row + wide, wide);
    memcpy(result, row, (size_t)width * sizeof *result);
}

/* One segment of any length, whose rows take up to WIDE_ROW_BYTES. */
static __attribute__((noinline)) void reduce_segment(const row_source *rows, int64_t start,
                                                     int64_t length, partial *result) {
    const stored *values = rows->values + start * rows->width;
    if (length <= BLOCK_ADDITIONS)
        reduce_by_halves(rows, result, values, length, rows->width);
    else
        reduce_folded(rows, result, values, length, rows->width);
}

/* For wider rows. The partition keeps such a tile to one segment, and that to one block. */
static void reduce_slab(const row_source *rows, const tile *segments, partial *results) {
    start_row(results, rows->columns);
    take_block(rows, results, rows->values, segments->lengths[0], rows->width, rows->columns);
}

#endif
