/* Rows of which two or more fit in a vector, and are loaded so. Short segments all loop to the same
 * length under a mask, so that the loop's exit is predicted. */
#ifndef OPENMP_NARROW_H
#define OPENMP_NARROW_H

#include "vectors/integers.h"
#include "vectors/lanes.h"
#include "wide.h"

enum { GROUP_VECTORS = 4 };

/* Loads `reach` values, and reduces the rows in the first `count` of them. */
ALWAYS_INLINE vector reduce_rows_within(int32_t reach, reduction_rule rule, const stored *values,
                                        int32_t count, int width, int rows_per_vector) {
    const int stride = rows_per_vector * width;
    vector result = identity_vector();
    int32_vector left = in_every_lane(count);
    for (int64_t at = 0; at < reach; at += GROUP_VECTORS * stride, left -= GROUP_VECTORS * stride) {
        prefetch_span(values + at, GROUP_VECTORS * LOAD_BYTES, PREFETCH_BYTES);
        vector group = lift_masked(rule, values + at, 0, left);
        for (int i = 1; i < GROUP_VECTORS; i++)
            group = combine_vectors(group, lift_masked(rule, values + at, i * stride, left));
        result = combine_vectors(result, group);
    }
    for (int rows = rows_per_vector / 2; rows > 0; rows /= 2)
        result = combine_vectors(result, rotate_down(result, rows * width));
    return result;
}

/* A length that most of the tile's segments are within. */
static int64_t usual_length(const tile *segments) {
    int32_vector longest_in_lane = {0};
    for (int i = 0; i + INT32_LANES <= segments->count; i += INT32_LANES) {
        const int32_vector lengths = load_int32(segments->lengths + i);
        longest_in_lane ^= (longest_in_lane ^ lengths) & (lengths > longest_in_lane);
    }
    int64_t longest = 0;
    for (int lane = 0; lane < INT32_LANES; lane++)
        longest = larger(longest, longest_in_lane[lane]);
    return smaller(longest, 2 * (int64_t)rows_in(segments) / segments->count);
}

/* Each result's surplus lanes land where the next one overwrites them. */
ALWAYS_INLINE void reduce_masked(const row_source *rows, const tile *segments, partial *results,
                                 int width, int rows_per_vector) {
    const reduction_rule rule = rows->rule;
    const stored *values = rows->values;
    const int64_t room = rows->limit - values - GROUP_VECTORS * LANES;
    const int64_t usual = usual_length(segments);
    const int64_t least_reach = usual <= MASKED_VECTORS * rows_per_vector ? usual * width : 0;

    for (int i = 0, count = segments->count; i < count; i++, results += width) {
        const int64_t start = segments->starts[i], length = segments->lengths[i];
        const int64_t reach = larger(length * width, least_reach);
        if (length > GROUP_VECTORS * BLOCK_ADDITIONS || start * width + reach > room)
            reduce_segment(rows, start, length, results);
        else
            store(results, reduce_rows_within((int32_t)reach, rule, values + start * width,
                                              (int32_t)length * width, width, rows_per_vector));
    }
}

/* No vector that comes here has more than eight lanes. */
static __attribute__((noinline)) void reduce_narrow_rows(const row_source *rows,
                                                         const tile *segments, partial *results) {
    if (rows->width == 2 || LANES < 8)
        reduce_masked(rows, segments, results, 2, LANES / 2);
    else if (rows->width == 3)
        reduce_masked(rows, segments, results, 3, 2);
    else
        reduce_masked(rows, segments, results, 4, 2);
}

#endif
