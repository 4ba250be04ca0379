#include "pieces.h"

#include "indices.h"

/* Picking the next lane, and the addresses of its row and its partials. */
enum { OPERATIONS_PER_ROW = 4 };

/* Pieces are numbered by chunk, then by owner, then by strip. */
piece find_piece(segsum_xpu_core *core, const table_plan *plan, int64_t number) {
    const strip_layout strips = plan->strips;
    const int64_t strip = number % strips.count;
    const int64_t owner = number / strips.count % plan->owner_count;
    const int64_t chunk = number / strips.count / plan->owner_count;

    const int64_t rows = plan->call->row_count, segments = plan->call->segment_count;
    const int64_t partial_bytes = plan->arithmetic->partial_bytes;
    const int64_t table_bytes = segments * strips.width * partial_bytes;
    return (piece){
        .core = core,
        .plan = plan,
        .first_row = share_start(rows, plan->chunk_count, chunk),
        .end_row = share_start(rows, plan->chunk_count, chunk + 1),
        .first_segment = share_start(segments, plan->owner_count, owner),
        .end_segment = share_start(segments, plan->owner_count, owner + 1),
        .columns = columns_of(strips, strip),
        .values = strip_of(SEGSUM_XPU_VALUES, plan->arithmetic->stored_bytes, strips, strip),
        .table =
            strip_of(plan->partials.of_chunks + chunk * table_bytes, partial_bytes, strips, strip),
        .counts = list_at(plan->counts.of_chunks + chunk * segments * plan->count_bytes,
                          strip == 0 ? plan->count_bytes : 0),
    };
}

row_scan start_scan(const piece *own, stream *ids) {
    start_reading_indices(ids, own->first_row, own->end_row);
    return (row_scan){.own = own, .ids = ids, .next_row = own->first_row};
}

/* The owner of the last segment also takes the ids above it, to report them. */
static void load_next_ids(row_scan *scan) {
    const piece *own = scan->own;
    segsum_xpu_core *core = own->core;
    segsum_xpu_mask mine = segsum_xpu_first((own->end_row - scan->next_row) * INDEX_BYTES);
    scan->vector = segsum_xpu_load_vector(core, stream_read(scan->ids, scan->next_row), mine);
    mine &= ~segsum_xpu_less(core, SEGSUM_INT64, scan->vector, in_every_lane(own->first_segment));
    if (own->end_segment < own->plan->call->segment_count)
        mine &= segsum_xpu_less(core, SEGSUM_INT64, scan->vector, in_every_lane(own->end_segment));
    scan->unvisited = mine;
    scan->next_row += INDEX_LANES;
}

bool next_own_row(row_scan *scan) {
    const piece *own = scan->own;
    while (scan->unvisited || scan->next_row < own->end_row) {
        if (!scan->unvisited) {
            load_next_ids(scan);
            continue;
        }
        const int lane =
            __builtin_ctzll(scan->unvisited) / INDEX_BYTES; /* a mask has a bit a byte */
        scan->unvisited &= ~segsum_xpu_first((lane + 1) * INDEX_BYTES);
        scan->row = scan->next_row - INDEX_LANES + lane;
        scan->segment = scan->vector.as_int64[lane];
        if (scan->segment < own->end_segment) {
            segsum_xpu_charge(own->core, OPERATIONS_PER_ROW);
            return true;
        }
        segsum_xpu_report_invalid_index(own->core);
    }
    return false;
}

void add_to_entry(const piece *own, segsum_xpu_address row, entry into) {
    segsum_xpu_core *core = own->core;
    const table_plan *plan = own->plan;
    if (plan->is_compensated)
        plan->arithmetic->accumulate_compensated(core, plan->call, row, own->columns,
                                                 (row_total){into.partials, into.losses});
    else
        plan->arithmetic->accumulate(core, plan->call, row, own->columns, into.partials);
    if (own->counts.bytes) {
        segsum_xpu_charge(core, 1);
        store_index(core, into.count, load_index(core, into.count) + 1);
    }
}

/* The reduction of no rows is the identity. */
void fill_with_identity(const piece *own, segsum_xpu_address partials, int64_t segment_count) {
    const chip_rows nothing = {.columns = segment_count * own->columns};
    own->plan->arithmetic->reduce(own->core, own->plan->call, nothing, as_partials(partials));
}

segsum_status fill_tables(void *device, const table_plan *plan, char *message) {
    const segsum_xpu_shape *shape = segsum_xpu_shape_of(device);
    const int64_t cores = smaller(piece_count(plan), shape->cluster_count * shape->core_count);
    const segsum_xpu_launch launch = {
        "unsorted", plan->is_resident ? fill_local_pieces : fill_global_pieces, plan};
    return run_on_cores(device, plan->call, cores, launch, message);
}
