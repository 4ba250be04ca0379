/* Adds rows to a table as they come. Each loop returns the row at which it stopped: one whose id
 * the task does not own, or one too near the end to look ahead from. */
#ifndef OPENMP_SCATTER_H
#define OPENMP_SCATTER_H

#include "hot.h"

/* `hot` is NULL unless an id is. */
ALWAYS_INLINE int64_t take_rows(owner self, int64_t width, range rows, hot_segment *hot) {
    self.width = width;
    const int64_t hot_id = hot ? hot->id : NO_ID;
    const int64_t end = smaller(rows.end, self.row_count - TABLE_PREFETCH_ROWS);
    int64_t row = rows.begin;
    for (; row < end; row++) {
        const int64_t id = read_index(self.ids, row);
        if (!owns(&self, id))
            break;
        prefetch_table_row(&self, segsum_index_at(self.ids, row + TABLE_PREFETCH_ROWS));
        prefetch_values(&self, row, PREFETCH_BYTES);
        if (hot)
            add_row_or_spare(&self, id, row, hot_id, hot->spares[(size_t)row % SPARE_ROWS]);
        else
            add_row(&self, id, row);
    }
    return row;
}

/* A scalar costs so little that SPARE_ROWS of them share their prefetches and the loop's test. */
ALWAYS_INLINE int64_t take_scalars(owner self, bool table_is_far, range rows, hot_segment *hot) {
    self.width = 1;
    self.table_is_far = table_is_far;
    const int64_t hot_id = hot ? hot->id : NO_ID;
    const int64_t end = smaller(rows.end, self.row_count - table_is_far * SCALAR_PREFETCH_ROWS);
    int64_t first = rows.begin;
    for (; first + SPARE_ROWS <= end; first += SPARE_ROWS) {
        prefetch(indices_from(self.ids, first).data, PREFETCH_BYTES);
        prefetch_values(&self, first, PREFETCH_BYTES);
        UNROLLED
        for (int i = 0; i < SPARE_ROWS; i++) {
            const int64_t row = first + i, id = read_index(self.ids, row);
            if (__builtin_expect(!owns(&self, id), 0))
                return row;
            if (table_is_far)
                prefetch_table_row(&self, segsum_index_at(self.ids, row + SCALAR_PREFETCH_ROWS));
            if (hot)
                add_row_or_spare(&self, id, row, hot_id, hot->spares[i]);
            else
                add_row(&self, id, row);
        }
    }
    return first;
}

/* A loop over a row's few values would cost more than adding them, so each width has its own. */
ALWAYS_INLINE int64_t take_small_rows(owner self, range rows, hot_segment *hot) {
    if (self.width == 4)
        return take_rows(self, 4, rows, hot);
    if (self.width == 3)
        return take_rows(self, 3, rows, hot);
    if (self.width == 2)
        return take_rows(self, 2, rows, hot);
    if (self.table_is_far && !hot)
        return take_scalars(self, true, rows, NULL);
    return take_scalars(self, false, rows, hot);
}

static inline bool has_small_rows(const owner *self) {
    return TAKES_NARROW_ROWS && self->width <= MAX_SMALL_WIDTH;
}

ALWAYS_INLINE int64_t take_into_cells(owner self, range rows, int64_t *hot_id) {
    self.is_tallied = false;
    if (!has_small_rows(&self))
        return take_rows(self, self.width, rows, NULL);
    if (rows.end - rows.begin == SCATTER_BLOCK_ROWS)
        *hot_id = find_hot_id(indices_from(self.ids, rows.begin), *hot_id);
    if (!owns(&self, *hot_id))
        return take_small_rows(self, rows, NULL);

    hot_segment hot = {*hot_id};
    clear_spares(&hot);
    const int64_t stop = take_small_rows(self, rows, &hot);
    add_spares(&self, &hot);
    return stop;
}

ALWAYS_INLINE int64_t take_and_tally(owner self, range rows) {
    self.is_tallied = true;
    if (CELLS_ARE_WIDER && has_small_rows(&self)) {
        self.group_bits = SMALL_GROUP_BITS;
        return take_small_rows(self, rows, NULL);
    }
    self.group_bits = 0;
    return take_rows(self, self.width, rows, NULL);
}

/* A pass of its own, so that a plain sum pays nothing for it. It reads the ids again, and so has to
 * check them again. */
ALWAYS_INLINE void count_rows(owner self, range rows) {
#pragma GCC unroll 4
    for (int64_t row = rows.begin; row < rows.end; row++) {
        const int64_t id = read_index(self.ids, row);
        if (__builtin_expect(owns(&self, id), 1))
            self.counts[id]++;
    }
}

ALWAYS_INLINE int64_t take_and_count(segsum_indices ids, owner self, range rows, int64_t *hot_id) {
    self.ids = ids;
    const int64_t stop =
        is_tallied(&self) ? take_and_tally(self, rows) : take_into_cells(self, rows, hot_id);
    if (self.counts)
        count_rows(self, (range){rows.begin, stop});
    return stop;
}

/* `hot_id` is kept from one block of rows to the next. */
static __attribute__((noinline)) int64_t scatter_while_owned(const owner *self, range rows,
                                                             int64_t *hot_id) {
    return WITH_CONSTANT_INDEX_DTYPE(take_and_count, self->ids, *self, rows, hot_id);
}

#endif
