/* Joins the unsorted kernel's tables, and turns them into output. */
#ifndef OPENMP_JOIN_H
#define OPENMP_JOIN_H

#include "cells.h"
#include "layout.h"

enum { JOINED_WIDTH = JOINED_STRIP_BYTES / sizeof(cell) };

/* Joins `count` elements of every table into the first, pairwise: that adds only the logarithm of
 * the thread count to the error. */
static void join_tables(const table_set *tables, int64_t left, int64_t count) {
    const int64_t table_count = tables->partition.table_count;
    for (int64_t gap = 1; gap < table_count; gap *= 2)
        for (int64_t i = 0; i + gap < table_count; i += 2 * gap) {
            void *into = table_at(tables, i), *other = table_at(tables, i + gap);
            if (tables->partition.is_tallied)
                combine_rows((partial *)into + left, (partial *)other + left, count);
            else
                combine_cells((cell *)into + left, (cell *)other + left, count);
        }
}

static int64_t count_of(const table_set *tables, int64_t segment) {
    int64_t count = 0;
    for (int64_t i = 0; i < tables->partition.table_count; i++)
        count += counts_at(tables, i)[segment];
    return count;
}

/* A task: joins a strip of every table, and finishes it. A strip may end within a row. */
static bool finish_strip(const void *context, int64_t strip) {
    const table_set *tables = context;
    const segsum_call *call = tables->call;
    const reduction_rule rule = rule_of(call);
    const int64_t width = call->width, left = strip * JOINED_WIDTH;
    const int64_t right = smaller(left + JOINED_WIDTH, call->segment_count * width);
    stored *output = segsum_address(call->output);
    join_tables(tables, left, right - left);

    partial narrowed[JOINED_WIDTH] = {0};
    const partial *results = (partial *)table_at(tables, 0) + left;
    if (CELLS_ARE_WIDER && !tables->partition.is_tallied) {
        narrow_cells(narrowed, (cell *)table_at(tables, 0) + left, right - left);
        results = narrowed;
    }
    if (!counts_at(tables, 0)) {
        finish_row(rule, output + left, results, right - left, 1);
        return true;
    }
    for (int64_t at = left, segment = left / width; at < right; segment++) {
        const int64_t end = smaller((segment + 1) * width, right);
        finish_row(rule, output + at, results + (at - left), end - at, count_of(tables, segment));
        at = end;
    }
    return true;
}

#endif
