/* The contiguous sum in the GPU shape. A work-group goes through its part a tile at a time: it
 * copies the tile's rows to local memory with coalesced loads, and each rank walks ITEM_STEPS of
 * the merge path. A segmented scan hands on the sums of segments that cross from rank to rank. */
#ifdef GPU_SHAPE

typedef struct {
    value rows[GROUP_SIZE * ITEM_STEPS]; /* lane_count wide */
    cut ends[GROUP_SIZE];                /* of each rank's stretch of the path */
    value tails[GROUP_SIZE];
    int is_out_of_order;
} tile_memory;

/* What a work-item cannot write alone: its share of the segments open at its two cuts. */
typedef struct {
    value head, tail;
} loose_ends;

static bool has_column(const task *t) {
    return first_column(t) < t->job.width;
}

static global value *output_of(const task *t, long segment) {
    return t->output + segment * t->job.width + first_column(t);
}

/* Cuts the tile at the start of `rest` into stretches, and returns this rank's. */
static span find_stretch(const task *t, local tile_memory *memory, span rest) {
    const long step = min(step_of(rest.begin) + (t->rank + 1) * ITEM_STEPS, step_of(rest.end));
    const cut end = find_cut(t, rest, step);
    if (t->lane == 0)
        memory->ends[t->rank] = end;
    barrier(CLK_LOCAL_MEM_FENCE);

    span stretch = {rest.begin, end};
    if (t->rank > 0)
        stretch.begin = memory->ends[t->rank - 1];
    if (stretch.begin.segment > end.segment || stretch.begin.row > end.row)
        atomic_or(&memory->is_out_of_order, 1);
    return stretch;
}

static void load_tile(const task *t, local tile_memory *memory, span tile) {
    const int row_count = has_column(t) ? tile.end.row - tile.begin.row : 0;
    global const value *from = t->values + tile.begin.row * t->job.values_stride + first_column(t);
    /* A constant count unrolls, which puts all of a work-item's loads in flight together. */
    for (int i = 0; i < ITEM_STEPS; i++) {
        const int row = i * t->rank_count + t->rank;
        if (row < row_count)
            memory->rows[row * t->lane_count + t->lane] = from[row * t->job.values_stride];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

static value sum_tile_rows(const task *t, local const tile_memory *memory, int begin, int end) {
    value sum = 0;
    for (int row = begin; row < end; row++)
        sum += memory->rows[row * t->lane_count + t->lane];
    return sum;
}

static loose_ends walk(const task *t, local const tile_memory *memory, long top, span stretch) {
    loose_ends loose = {0, 0};
    bool valid = true;
    long row = stretch.begin.row;
    for (long segment = stretch.begin.segment; segment < stretch.end.segment; segment++) {
        const long end = segment_end(t, segment, row, stretch.end.row, &valid);
        const value sum = sum_tile_rows(t, memory, row - top, end - top);
        if (segment == stretch.begin.segment)
            loose.head = sum;
        else
            *output_of(t, segment) = sum;
        row = end;
    }
    loose.tail = sum_tile_rows(t, memory, row - top, stretch.end.row - top);
    report_validity(t, valid && is_rest_valid(t, row, stretch.end));
    return loose;
}

/* Leaves in each work-item's tail the sum of its own and all earlier ones of the same segment. */
static void scan_tails(const task *t, local tile_memory *memory, long segment, value tail) {
    const int item = get_local_id(0);
    memory->tails[item] = tail;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int distance = 1; distance < t->rank_count; distance *= 2) {
        if (t->rank >= distance && memory->ends[t->rank - distance].segment == segment)
            tail += memory->tails[item - distance * t->lane_count];
        barrier(CLK_LOCAL_MEM_FENCE);
        memory->tails[item] = tail;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

/* Sums the tile at the start of `rest` and returns its end. `open` is what the part has so far of
 * the segment that is open at the cut. */
static cut sum_tile(const task *t, local tile_memory *memory, span rest, total *open) {
    const span stretch = find_stretch(t, memory, rest);
    const span tile = {rest.begin, memory->ends[t->rank_count - 1]};
    load_tile(t, memory, tile);

    /* Only invalid indices give stretches that are out of order, and those might overlap. */
    const bool walks = has_column(t) && !memory->is_out_of_order;
    loose_ends loose = {0, 0};
    if (walks)
        loose = walk(t, memory, tile.begin.row, stretch);
    scan_tails(t, memory, stretch.end.segment, loose.tail);

    if (walks && stretch.begin.segment < stretch.end.segment) {
        if (t->rank > 0)
            loose.head += memory->tails[get_local_id(0) - t->lane_count];
        if (stretch.begin.segment == tile.begin.segment)
            loose.head += open->sum;
        *output_of(t, stretch.begin.segment) = loose.head;
    }
    const value last = memory->tails[GROUP_SIZE - t->lane_count + t->lane];
    *open = tile.begin.segment == tile.end.segment ? total_plus(*open, last) : total_of(last);
    return tile.end;
}

KERNEL void sum_parts(PARAMETERS) {
    local tile_memory memory;
    const task t = task_of(ARGUMENTS);
    if (get_local_id(0) == 0)
        memory.is_out_of_order = 0;

    span rest = find_part(&t);
    total open = total_of(0);
    do
        rest.begin = sum_tile(&t, &memory, rest, &open);
    while (step_of(rest.begin) < step_of(rest.end));

    if (begin_carry(&t, rest.end.segment) && t.rank == 0 && has_column(&t))
        carry_row(&t, t.part)[first_column(&t)] = open.sum;
    if (get_local_id(0) == 0)
        report_validity(&t, !memory.is_out_of_order);
}

#endif
