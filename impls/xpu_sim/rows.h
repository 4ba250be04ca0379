/* All the arithmetic of the kernels, on rows that are already in local or shared memory. It alone
 * depends on the dtype and the reduction, so the files that move the rows are compiled once. */
#ifndef XPU_SIM_ROWS_H
#define XPU_SIM_ROWS_H

#include "layout.h"

#include <segsum/sdk/dispatch.h>

typedef struct {
    segsum_xpu_address address;
    int64_t pitch, count, columns;
    segsum_xpu_address weights; /* one for each row, or 0 for none */
} chip_rows;

/* Where a row of results goes: as partials, or finished as a segment of `term_count` terms. */
typedef struct {
    segsum_xpu_address address;
    bool is_finished;
    int64_t term_count;
} destination;

static inline destination as_partials(segsum_xpu_address address) {
    return (destination){.address = address};
}

static inline destination as_output(segsum_xpu_address address, int64_t term_count) {
    return (destination){address, true, term_count};
}

/* A row of compensated totals, for a segment that spans tiles or has many unsorted rows. */
typedef struct {
    segsum_xpu_address sums, losses;
    bool is_started;
} row_total;

typedef struct {
    int64_t stored_bytes, partial_bytes;
    segsum_dtype partial_dtype;
    bool rounds; /* only a sum of floats does */

    /* The first two take the rows of one tile. No rows at all give the identity. */
    void (*reduce)(segsum_xpu_core *core, const segsum_call *call, chip_rows rows, destination to);
    void (*add_to_total)(segsum_xpu_core *core, const segsum_call *call, chip_rows rows,
                         row_total *total);
    void (*take_total)(segsum_xpu_core *core, const segsum_call *call, row_total *total,
                       int64_t columns, destination to);
    /* Combines the row of partials at `first` with any number of others. */
    void (*combine)(segsum_xpu_core *core, const segsum_call *call, segsum_xpu_address first,
                    chip_rows others, destination to);
    /* Combines one stored row into a row of partials. */
    void (*accumulate)(segsum_xpu_core *core, const segsum_call *call, segsum_xpu_address row,
                       int64_t columns, segsum_xpu_address partials);
    /* The same for a sum that rounds, into totals that start as zeros. */
    void (*accumulate_compensated)(segsum_xpu_core *core, const segsum_call *call,
                                   segsum_xpu_address row, int64_t columns, row_total into);
} row_arithmetic;

SEGSUM_DECLARE_BUILDS(const row_arithmetic, arithmetic);

static inline const row_arithmetic *arithmetic_of(const segsum_call *call) {
    return SEGSUM_SELECT_BUILD(arithmetic, call);
}

#endif
