/* The merge path in the GPU shape. Each rank walks ITEM_STEPS steps of a tile in local memory
 * (tile.cl), and finishes the segments that lie within them. A segmented scan then hands on the
 * pieces of the segments that cross from rank to rank. */
#ifdef GPU_SHAPE

/* What a work-item cannot finish alone: its pieces of the segments open at its two cuts. */
typedef struct {
    piece head, tail;
    bool has_head;
} loose_ends;

/* What the part's earlier tiles had of the segment that is open where this one begins. */
typedef struct {
    total rows;
    long count;
} open_segment;

static piece empty_piece(int segment) {
    return (piece){identity(), segment, 0};
}

static piece join(piece earlier, piece later) {
    return (piece){combine(earlier.result, later.result), later.segment,
                   earlier.count + later.count};
}

static void finish_column(const task *t, long segment, partial result, long count) {
    t->output[segment * t->job.width + first_column(t)] = finish(&t->rule, result, count);
}

COMPILED_ONCE loose_ends walk(const task *t, local const tile_memory *memory, const span *tile) {
    const tile_cut size = size_of(tile);
    const int begin = min(t->rank * ITEM_STEPS, size.segment + size.row);
    const int end = min(begin + ITEM_STEPS, size.segment + size.row);
    tile_cut at = find_tile_cut(t, memory, size, begin);

    loose_ends loose = {.tail = empty_piece(at.segment)};
    for (int step = begin; step < end; step++) {
        const bool takes_row =
            at.segment == size.segment ||
            (at.row < size.row && !ends_in_tile_by(t, memory, at.segment, at.row));
        if (takes_row) {
            const partial value = memory->rows[at.row++ * t->lane_count + t->lane];
            loose.tail = join(loose.tail, (piece){value, at.segment, 1});
            continue;
        }
        if (loose.has_head)
            finish_column(t, tile->begin.segment + at.segment, loose.tail.result, loose.tail.count);
        else
            loose.head = loose.tail;
        loose.has_head = true;
        loose.tail = empty_piece(++at.segment);
    }
    return loose;
}

/* Leaves in each work-item's tail its own and all earlier ones of the same segment, joined. */
GROUP_WIDE void scan_tails(const task *t, local tile_memory *memory, piece tail) {
    const int item = t->item;
    memory->tails[item] = tail;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int distance = t->lane_count; distance < GROUP_SIZE; distance *= 2) {
        if (item >= distance && memory->tails[item - distance].segment == tail.segment)
            tail = join(memory->tails[item - distance], tail);
        barrier(CLK_LOCAL_MEM_FENCE);
        memory->tails[item] = tail;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

/* Joins a work-item's head to what earlier ranks and tiles had of its segment. */
COMPILED_ONCE void finish_head(const task *t, local const tile_memory *memory, const span *tile,
                               const open_segment *open, piece head) {
    if (t->rank > 0)
        head = join(memory->tails[t->item - t->lane_count], head);
    partial result = head.result;
    long count = head.count;
    if (head.segment == 0) {
        result = combine(open->rows.result, result);
        count += open->count;
    }
    const long segment = tile->begin.segment + head.segment;
    if (is_head(t, memory->part, segment))
        leave_head(t, memory->part.begin.row + count)[first_column(t)] = result;
    else
        finish_column(t, segment, result, count);
}

GROUP_WIDE void reduce_tile(const task *t, local tile_memory *memory, const span *tile,
                            open_segment *open) {
    load_marks(t, memory, tile);
    load_rows(t, memory, tile);
    barrier(CLK_LOCAL_MEM_FENCE);

    /* With invalid marks the ranks' walks might overlap. */
    loose_ends loose = {.tail = empty_piece(0)};
    if (has_column(t) && !memory->is_invalid)
        loose = walk(t, memory, tile);
    scan_tails(t, memory, loose.tail);
    if (loose.has_head)
        finish_head(t, memory, tile, open, loose.head);

    const piece last = memory->tails[GROUP_SIZE - t->lane_count + t->lane];
    if (last.segment == 0)
        *open = (open_segment){total_plus(open->rows, last.result), open->count + last.count};
    else
        *open = (open_segment){total_of(last.result), last.count};
}

KERNEL void reduce_parts(PARAMETERS) {
    local tile_memory memory;
    const task t = task_of(ARGUMENTS);
    if (t.item == 0) {
        memory.part = find_part(&t);
        memory.is_invalid =
            t.job.boundaries == BY_SPLITS && is_last_part(&t) && !ragged_covers_all_rows(&t);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    span rest = memory.part;
    open_segment open = {total_of(identity()), 0};
    long index = 0;
    do {
        span tile;
        find_tile(&t, &memory, &rest, index++, &tile);
        reduce_tile(&t, &memory, &tile, &open);
        rest.begin = tile.end;
    } while (step_of(rest.begin) < step_of(rest.end));

    if (!is_last_part(&t) && t.rank == 0 && has_column(&t)) {
        global partial *tail = leave_tail(&t, rest.end.segment, rest.end.row - open.count);
        tail[first_column(&t)] = open.rows.result;
    }
    if (t.item == 0)
        report_validity(&t, !memory.is_invalid);
}

#endif
