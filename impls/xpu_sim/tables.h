/* The tables of the unsorted kernel. The rows are cut into chunks, and each chunk has a table of
 * partials as large as the output. A table is cut into pieces, by ranges of segments (each with an
 * owner) and by strips. */
#ifndef XPU_SIM_TABLES_H
#define XPU_SIM_TABLES_H

#include "rows.h"

enum {
    /* Units of local memory: a resident piece, and a buffer of each of the two streams. */
    PIECE_UNITS = 8,
    STREAM_UNITS = 2,
    /* Without a resident piece and a stream of values: one row's strip, and two of partials. */
    STRIP_UNITS = 4,
};

/* In global memory: a table for each chunk, and the one that they merge into. With a single chunk
 * those are the same. */
typedef struct {
    segsum_xpu_address of_chunks, merged;
} table_set;

typedef struct {
    const segsum_call *call;
    const row_arithmetic *arithmetic;
    int64_t unit;
    int64_t count_bytes; /* of a segment's count of rows; 0 where finishing needs none */
    bool is_resident;    /* a piece stays in local memory */
    bool is_compensated; /* it keeps what its sums lose, which only a resident piece can */
    strip_layout strips;
    int64_t chunk_count, owner_count;
    table_set partials, counts;
    int64_t workspace_bytes;
} table_plan;

table_plan plan_tables(const segsum_xpu_shape *shape, const segsum_call *call);

/* Whether a table could take too many plain additions for the error bound. */
bool may_drift(const table_plan *plan);

/* The first fills the chunks' tables (see pieces.h), and the second makes the output of them. */
segsum_status fill_tables(void *device, const table_plan *plan, char *message);
segsum_status finish_tables(void *device, const table_plan *plan, char *message);

#endif
