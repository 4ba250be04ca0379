/* A row of partials in memory, of any width. Nothing here reads or writes past the row. */
#ifndef OPENMP_ROW_H
#define OPENMP_ROW_H

#include "vector.h"

static inline void start_row(partial *row, int64_t width) {
    const int64_t whole = width & -LANES;
#pragma GCC unroll 4
    for (int64_t column = 0; column < whole; column += LANES)
        store(row + column, identity_vector());
    for (int64_t column = whole; column < width; column++)
        row[column] = identity();
}

static inline void combine_rows(partial *restrict row, const partial *restrict other,
                                int64_t width) {
    int64_t column = 0;
    for (; column + LANES <= width; column += LANES)
        store(row + column, combine_vectors(load(row + column), load(other + column)));
    for (; column < width; column++)
        row[column] = combine(row[column], other[column]);
}

/* `output` may be the memory of `row` itself. */
static inline void finish_row(reduction_rule rule, stored *output, const partial *row,
                              int64_t width, int64_t count) {
    int64_t column = 0;
    for (; column + LANES <= width; column += LANES)
        finish_vector(rule, output + column, load(row + column), same_counts(count));
    for (; column < width; column++)
        output[column] = finish(rule, row[column], count);
}

#endif
