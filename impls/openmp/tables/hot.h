/* Each update of a table's row waits for the one before, so an id that most rows carry would make
 * one long chain. The small rows of such a hot id take turns among several spare rows instead. */
#ifndef OPENMP_HOT_H
#define OPENMP_HOT_H

#include "owner.h"

enum { NO_ID = -1 };

/* The hot id so far or the first of `ids`, if either has enough of the next HOT_SAMPLE_ROWS. */
static int64_t find_hot_id(segsum_indices ids, int64_t previous) {
    const int64_t first = read_index(ids, 0);
    int previous_count = 0, first_count = 0;
    for (int i = 0; i < HOT_SAMPLE_ROWS; i++) {
        previous_count += segsum_index_at(ids, i) == previous;
        first_count += segsum_index_at(ids, i) == first;
    }
    if (larger(first_count, previous_count) < HOT_SAMPLE_HITS)
        return NO_ID;
    return first_count > previous_count ? first : previous;
}

typedef struct {
    int64_t id;
    cell spares[SPARE_ROWS][MAX_SMALL_WIDTH];
} hot_segment;

static inline void clear_spares(hot_segment *hot) {
    for (int i = 0; i < SPARE_ROWS; i++)
        start_cells(hot->spares[i], MAX_SMALL_WIDTH);
}

/* Told that neither way is likelier, the compiler chooses without a branch. */
ALWAYS_INLINE void add_row_or_spare(const owner *self, int64_t id, int64_t row, int64_t hot_id,
                                    cell *spare) {
    cell *in_table = (cell *)self->table + id * self->width;
    add_to_cells(self->rule, UNPREDICTABLE(id == hot_id) ? spare : in_table,
                 self->values + row * self->width, self->width);
}

static inline void add_spares(const owner *self, const hot_segment *hot) {
    for (int i = 0; i < SPARE_ROWS; i++)
        combine_cells((cell *)self->table + hot->id * self->width, hot->spares[i], self->width);
}

#endif
