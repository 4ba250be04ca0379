/* One task of the unsorted kernel, which owns a range of ids in a table, and how it adds a row. */
#ifndef OPENMP_OWNER_H
#define OPENMP_OWNER_H

#include "cells.h"
#include "indices.h"
#include "spills.h"

/* The loops take a copy, so that it stays in registers. They set some members to what they are
 * already, so that the compiler knows it too. */
typedef struct {
    reduction_rule rule;
    const stored *values;
    segsum_indices ids;
    int64_t row_count, width, segment_count;
    range owned;
    void *table;       /* a row for each segment: of partials if it is tallied, and else of cells */
    int64_t *counts;   /* or NULL */
    bool table_is_far; /* it outgrows a core's own caches */
    bool is_tallied;
    int group_bits; /* a tally serves 2^group_bits segments */
    uint32_t *tallies;
    spill_list *spills;
} owner;

static inline bool owns(const owner *self, int64_t id) {
    return (uint64_t)id - (uint64_t)self->owned.begin <
           (uint64_t)(self->owned.end - self->owned.begin);
}

static inline bool is_tallied(const owner *self) {
    return SUM_ROUNDS && self->is_tallied;
}

static void clear_owned(const owner *self) {
    const int64_t first = self->owned.begin, count = self->owned.end - first;
    if (is_tallied(self)) {
        const size_t groups = (size_t)((count - 1) >> self->group_bits) + 1;
        start_row((partial *)self->table + first * self->width, count * self->width);
        memset(self->tallies + (first >> self->group_bits), 0, groups * sizeof *self->tallies);
    } else {
        start_cells((cell *)self->table + first * self->width, count * self->width);
    }
    if (self->counts)
        memset(self->counts + first, 0, (size_t)count * sizeof *self->counts);
}

/* A last vector that overlaps the others is loaded before they are stored, so it counts once. */
ALWAYS_INLINE void add_to_partials(reduction_rule rule, partial *restrict into,
                                   const stored *restrict row, int64_t width) {
    if (TAKES_NARROW_ROWS && width < LANES) {
        for (int i = 0; i < width; i++)
            into[i] = combine(into[i], lift(rule, row[i]));
        return;
    }
    const int64_t last = width - LANES;
    const vector end = combine_vectors(load(into + last), lift_vector(rule, row + last));
    for (int64_t column = 0; column < last; column += LANES)
        store(into + column, combine_vectors(load(into + column), lift_vector(rule, row + column)));
    store(into + last, end);
}

ALWAYS_INLINE void add_to_cells(reduction_rule rule, cell *restrict into,
                                const stored *restrict row, int64_t width) {
    if (CELLS_ARE_WIDER)
        for (int i = 0; i < width; i++)
            into[i] += lift(rule, row[i]);
    else
        add_to_partials(rule, (partial *)into, row, width);
}

ALWAYS_INLINE void add_row(const owner *self, int64_t id, int64_t row) {
    const int64_t width = self->width;
    if (!is_tallied(self)) {
        add_to_cells(self->rule, (cell *)self->table + id * width, self->values + row * width,
                     width);
        return;
    }
    add_to_partials(self->rule, (partial *)self->table + id * width, self->values + row * width,
                    width);
    const int64_t group = id >> self->group_bits;
    if (tally_row(self->tallies + group))
        spill(self->spills, group);
}

/* The id is unchecked, and may be anything. */
ALWAYS_INLINE void prefetch_table_row(const owner *self, int64_t id) {
    const int64_t row_bytes =
        self->width * (int64_t)(is_tallied(self) ? sizeof(partial) : sizeof(cell));
    const uint64_t offset = (uint64_t)id * (uint64_t)row_bytes;
    prefetch_row(self->table, (int64_t)offset, smaller(row_bytes, STREAM_PREFETCH_BYTES),
                 self->table_is_far);
}

ALWAYS_INLINE void prefetch_values(const owner *self, int64_t row, int64_t bytes_ahead) {
    prefetch_span(self->values + row * self->width,
                  smaller(self->width * SEGSUM_VALUE_SIZE, STREAM_PREFETCH_BYTES), bytes_ahead);
}

#endif
