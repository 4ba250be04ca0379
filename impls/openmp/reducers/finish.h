/* Turns a tile's partials into output. */
#ifndef OPENMP_FINISH_H
#define OPENMP_FINISH_H

#include "rows.h"

/* Sums need no counts, so their rows can run together. The next tile's output is prefetched, or its
 * stores would all miss the cache at once. */
static void finish_sums(stored *output, const partial *results, int64_t count) {
    const reduction_rule sum = {0};
    int64_t at = 0;
    for (; at + LINE_WIDTH <= count; at += LINE_WIDTH) {
        prefetch(output + at, PREFETCH_BYTES);
        for (int i = 0; i < LINE_WIDTH; i += LANES)
            finish_vector(sum, output + at + i, load(results + at + i), same_counts(1));
    }
    finish_row(sum, output + at, results + at, count - at, 1);
}

/* The tile's output is one span: a tile of several segments has all of their columns. */
static void finish_tile(const row_source *rows, const tile *segments, const partial *results,
                        stored *output) {
    const reduction_rule rule = rows->rule;
    const int32_t *lengths = segments->lengths;
    const int64_t width = rows->columns, count = segments->count;
    if (!finish_reads_count(rule)) {
        finish_sums(output, results, count * width);
        return;
    }
    int64_t i = 0;
    if (width == 1)
        for (; i + LANES <= count; i += LANES)
            finish_vector(rule, output + i, load(results + i), load_counts(lengths + i));
    else if (width < LANES) /* The surplus lanes land where a later row overwrites them. */
        for (; i * width + LANES <= count * width; i++)
            finish_vector(rule, output + i * width, load(results + i * width),
                          same_counts(lengths[i]));
    for (; i < count; i++)
        finish_row(rule, output + i * width, results + i * width, width, lengths[i]);
}

#endif
