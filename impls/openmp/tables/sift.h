/* For rows of which some are not this task's: their ids are negative, or another task owns them.
 * A branch around each would mispredict, so the others are first picked out without one. */
#ifndef OPENMP_SIFT_H
#define OPENMP_SIFT_H

#include "owner.h"

typedef struct {
    int64_t ids[SIFTED_ROWS], rows[SIFTED_ROWS];
    int64_t count;
} picked_rows;

/* Every row is noted, and the next overwrites it unless it is owned. Returns the highest id. */
ALWAYS_INLINE int64_t pick_rows(segsum_indices ids, owner self, range rows, picked_rows *picked) {
    int64_t count = 0, highest = 0;
    for (int64_t row = rows.begin; row < rows.end; row++) {
        const int64_t id = read_index(ids, row);
        picked->ids[count] = id;
        picked->rows[count] = row;
        count += owns(&self, id);
        highest = larger(highest, id);
    }
    picked->count = count;
    return highest;
}

// NOLINTBEGIN(clang-analyzer-core.CallAndMessage): it cannot tell that every picked row was noted
ALWAYS_INLINE void take_picked(owner self, bool tallied, const picked_rows *picked) {
    self.is_tallied = tallied;
    const int64_t count = picked->count;
    if (TAKES_NARROW_ROWS && self.width == 1) {
        for (int64_t i = 0; i < count && self.table_is_far; i++)
            prefetch_table_row(&self, picked->ids[i]);
        for (int64_t i = 0; i < count; i++)
            add_row(&self, picked->ids[i], picked->rows[i]);
        return;
    }
    for (int64_t i = 0; i < count; i++) {
        const int64_t later = smaller(i + SIFTED_PREFETCH_ROWS, count - 1);
        prefetch_table_row(&self, picked->ids[later]);
        prefetch_values(&self, picked->rows[later], 0);
        add_row(&self, picked->ids[i], picked->rows[i]);
    }
}
// NOLINTEND(clang-analyzer-core.CallAndMessage)

/* Takes the owned ones of up to SIFTED_ROWS rows. Returns false for an id that is too large. */
static __attribute__((noinline)) bool sift_rows(const owner *self, range rows) {
    picked_rows picked;
    const int64_t highest = WITH_CONSTANT_INDEX_DTYPE(pick_rows, self->ids, *self, rows, &picked);
    for (int64_t i = 0; i < picked.count && self->counts; i++)
        self->counts[picked.ids[i]]++;
    if (is_tallied(self))
        take_picked(*self, true, &picked);
    else
        take_picked(*self, false, &picked);
    return highest < self->segment_count;
}

#endif
