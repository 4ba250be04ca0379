/* What the unsorted kernel's tables are made of, unless they are tallied (spills.h). Floats are
 * summed in doubles: they round 2^29 times less, so 2^36 plain additions drift as 128 of float32
 * do. For float64, and whatever does not round, a cell is just a partial. */
#ifndef OPENMP_CELLS_H
#define OPENMP_CELLS_H

#include "vectors/row.h"

#if SUM_ROUNDS
typedef double cell;
#else
typedef partial cell;
#endif

enum { CELLS_ARE_WIDER = sizeof(cell) > sizeof(partial) };

typedef cell cell_vector __attribute__((vector_size(LANES * sizeof(cell)), aligned(sizeof(cell))));

static inline void start_cells(cell *cells, int64_t count) {
    if (CELLS_ARE_WIDER)
        memset(cells, 0, (size_t)count * sizeof *cells);
    else
        start_row((partial *)cells, count);
}

static inline void combine_cells(cell *restrict cells, const cell *restrict others, int64_t count) {
    if (!CELLS_ARE_WIDER) {
        combine_rows((partial *)cells, (const partial *)others, count);
        return;
    }
    int64_t i = 0;
    for (; i + LANES <= count; i += LANES)
        *(cell_vector *)(cells + i) += *(const cell_vector *)(others + i);
    for (; i < count; i++)
        cells[i] += others[i];
}

static inline void narrow_cells(partial *partials, const cell *cells, int64_t count) {
    int64_t i = 0;
    for (; i + LANES <= count; i += LANES)
        store(partials + i, CONVERT_LANES(*(const cell_vector *)(cells + i), vector));
    for (; i < count; i++)
        partials[i] = (partial)cells[i];
}

#endif
