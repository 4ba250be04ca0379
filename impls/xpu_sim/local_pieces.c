/* A piece that fits local memory (see pieces.h) stays there while the chunk's ids and rows stream
 * past it, and is copied to its table at the end. */
#include "indices.h"
#include "lanes.h"
#include "pieces.h"

/* `buffer` holds the partials and then their losses from its start, and the counts at its end. */
static void fill_piece(const piece *own, stream *ids, stream *rows, segsum_xpu_address buffer) {
    segsum_xpu_core *core = own->core;
    const int64_t segments = own->end_segment - own->first_segment;
    const int64_t table_bytes = segments * own->table.bytes;
    const int64_t count_bytes = segments * own->counts.bytes;
    const entry all = {.partials = buffer,
                       .losses = buffer + table_bytes,
                       .count = buffer + PIECE_UNITS * own->plan->unit - count_bytes};

    row_scan scan = start_scan(own, ids);
    stream_start_reading(rows, own->values, own->first_row, own->end_row);
    fill_with_identity(own, all.partials, segments);
    if (own->plan->is_compensated)
        zero_bytes(core, all.losses, table_bytes);
    zero_bytes(core, all.count, count_bytes);

    while (next_own_row(&scan)) {
        const int64_t place = scan.segment - own->first_segment;
        const entry into = {.partials = all.partials + place * own->table.bytes,
                            .losses = all.losses + place * own->table.bytes,
                            .count = all.count + place * INDEX_BYTES};
        add_to_entry(own, stream_read(rows, scan.row), into);
    }

    segsum_xpu_copy_async(core, row_address(own->counts, own->first_segment), all.count,
                          count_bytes);
    segsum_xpu_copy(core, row_address(own->table, own->first_segment), all.partials, table_bytes);
    segsum_xpu_fence(core);
}

void fill_local_pieces(segsum_xpu_core *core, const void *arguments) {
    const table_plan *plan = arguments;
    copy_queue queue = {.core = core};
    stream ids = stream_create(&queue, "index_tiles", STREAM_UNITS * plan->unit);
    stream rows = stream_create(&queue, "value_tiles", STREAM_UNITS * plan->unit);
    const segsum_xpu_address buffer = segsum_xpu_local(core, "partials", PIECE_UNITS * plan->unit);
    for (int64_t number = core_number(core); number < piece_count(plan);
         number += launched_cores(core)) {
        const piece own = find_piece(core, plan, number);
        fill_piece(&own, &ids, &rows, buffer);
    }
}
