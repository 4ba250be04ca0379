/* A piece that is too large for local memory (see pieces.h) stays in its table. The core holds one
 * segment's entry at a time, so each row costs a round trip. */
#include "indices.h"
#include "lanes.h"
#include "pieces.h"

enum { NO_SEGMENT = -1 };

/* There are two entries, so that one can leave while the next arrives. */
typedef struct {
    segsum_xpu_address row;
    entry held, spare;
    int64_t held_segment;
} buffers;

/* Copies `batch` rows at `from` again and again, over all the piece's rows of `table`. */
static void spread(const piece *own, global_rows table, segsum_xpu_address from, int64_t batch) {
    for (int64_t segment = own->first_segment; segment < own->end_segment; segment += batch)
        segsum_xpu_copy(own->core, row_address(table, segment), from,
                        smaller(batch, own->end_segment - segment) * table.bytes);
}

/* Whole rows lie end to end, so a copy takes many. A strip takes a copy a row. */
static void clear_piece(const piece *own, segsum_xpu_address scratch) {
    const int64_t scratch_bytes = STRIP_UNITS * own->plan->unit;
    const int64_t batch = own->plan->strips.count == 1 ? scratch_bytes / own->table.bytes : 1;
    fill_with_identity(own, scratch, batch);
    spread(own, own->table, scratch, batch);
    if (own->counts.bytes) {
        zero_bytes(own->core, scratch, scratch_bytes);
        spread(own, own->counts, scratch, scratch_bytes / INDEX_BYTES);
    }
}

/* Starts to send the held entry back, and to fetch that of `segment`. Either may be NO_SEGMENT. */
static void exchange_entry(const piece *own, buffers *local, int64_t segment) {
    segsum_xpu_core *core = own->core;
    const global_rows table = own->table, counts = own->counts;
    const entry leaving = local->held, arriving = local->spare;
    const int64_t left = local->held_segment;
    if (left != NO_SEGMENT) {
        segsum_xpu_copy_async(core, row_address(table, left), leaving.partials, table.bytes);
        segsum_xpu_copy_async(core, row_address(counts, left), leaving.count, counts.bytes);
    }
    if (segment != NO_SEGMENT) {
        segsum_xpu_copy_async(core, arriving.partials, row_address(table, segment), table.bytes);
        segsum_xpu_copy_async(core, arriving.count, row_address(counts, segment), counts.bytes);
    }
    *local = (buffers){local->row, .held = arriving, .spare = leaving, .held_segment = segment};
}

static void fill_piece(const piece *own, stream *ids, buffers *local) {
    segsum_xpu_core *core = own->core;
    row_scan scan = start_scan(own, ids);
    clear_piece(own, local->row);

    while (next_own_row(&scan)) {
        /* The two entries and the row travel together, and wait out one latency. */
        if (scan.segment != local->held_segment)
            exchange_entry(own, local, scan.segment);
        segsum_xpu_copy_async(core, local->row, row_address(own->values, scan.row),
                              own->values.bytes);
        segsum_xpu_fence(core);
        add_to_entry(own, local->row, local->held);
    }
    exchange_entry(own, local, NO_SEGMENT);
    segsum_xpu_fence(core);
}

/* Its count lies at the end of its partials' buffer. */
static entry create_entry(segsum_xpu_core *core, int64_t bytes) {
    const segsum_xpu_address partials = segsum_xpu_local(core, "partials", bytes);
    return (entry){.partials = partials, .count = partials + bytes - INDEX_BYTES};
}

void fill_global_pieces(segsum_xpu_core *core, const void *arguments) {
    const table_plan *plan = arguments;
    const int64_t strip_bytes = STRIP_UNITS * plan->unit;
    copy_queue queue = {.core = core};
    stream ids = stream_create(&queue, "index_tiles", STREAM_UNITS * plan->unit);
    buffers local = {segsum_xpu_local(core, "row", strip_bytes), .held_segment = NO_SEGMENT};
    local.held = create_entry(core, strip_bytes);
    local.spare = create_entry(core, strip_bytes);
    for (int64_t number = core_number(core); number < piece_count(plan);
         number += launched_cores(core)) {
        const piece own = find_piece(core, plan, number);
        fill_piece(&own, &ids, &local);
    }
}
