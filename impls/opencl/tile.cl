/* In the GPU shape a work-group goes through its part a tile at a time. A tile is ITEM_STEPS steps
 * of the merge path for each rank. This file finds tiles, and brings them into local memory with
 * coalesced loads, checking each index on the way.
 *
 * Global memory is searched once for each tile, by one work-item. The other searches are local. */
#ifdef GPU_SHAPE

/* Within a tile, segments and rows are counted from its start. */
typedef struct {
    int segment, row;
} tile_cut;

/* A column of `count` rows of one segment, combined. */
typedef struct {
    partial result;
    short segment, count;
} piece;

typedef struct {
    span part;
    long coming_ends[GROUP_SIZE];          /* the segment at the end of each of the next tiles */
    partial rows[GROUP_SIZE * ITEM_STEPS]; /* lifted, and lane_count wide */
    short
        marks[GROUP_SIZE * ITEM_STEPS]; /* with ids, each row's segment; else each segment's end */
    piece tails[GROUP_SIZE];
    int is_invalid;
} tile_memory;

static long step_after_tiles(const task *t, const span *rest, long tile_count) {
    return min(step_of(rest->begin) + tile_count * t->rank_count * ITEM_STEPS, step_of(rest->end));
}

/* A search is a chain of dependent loads, so the work-items each take one of the next GROUP_SIZE
 * tiles, and the group waits for memory once for all of them. */
COMPILED_ONCE void find_coming_ends(const task *t, local tile_memory *memory, const span *rest) {
    const int item = t->item;
    if (step_after_tiles(t, rest, item) < step_of(rest->end))
        memory->coming_ends[item] = find_cut(t, *rest, step_after_tiles(t, rest, item + 1)).segment;
}

/* Finds tile number `index` of the part, with which `rest` begins. */
GROUP_WIDE void find_tile(const task *t, local tile_memory *memory, const span *rest, long index,
                          span *tile) {
    if (index % GROUP_SIZE == 0)
        find_coming_ends(t, memory, rest);
    barrier(CLK_LOCAL_MEM_FENCE);

    /* Invalid indices may give ends that are out of order. */
    const long step = step_after_tiles(t, rest, 1);
    const long segment = clamp(memory->coming_ends[index % GROUP_SIZE], lowest_segment(*rest, step),
                               highest_segment(*rest, step));
    *tile = (span){rest->begin, {segment, step - segment}};
}

static tile_cut size_of(const span *tile) {
    return (tile_cut){tile->end.segment - tile->begin.segment, tile->end.row - tile->begin.row};
}

static short mark_of(const task *t, const span *tile, int i, bool *valid) {
    const long first = tile->begin.segment, top = tile->begin.row;
    if (has_ids(t))
        return sorted_id(t, top + i, first, tile->end.segment, valid) - first;
    if (t->job.boundaries == BY_LENGTH)
        return axis_end(t, first + i) - top;
    const long begin = max(t->indices[first + i], top);
    return ragged_end(t, first + i, begin, tile->end.row, valid) - top;
}

COMPILED_ONCE void load_marks(const task *t, local tile_memory *memory, const span *tile) {
    const int count = has_ids(t) ? size_of(tile).row : size_of(tile).segment;
    bool valid = true;
    for (int i = t->item; i < count; i += GROUP_SIZE)
        memory->marks[i] = mark_of(t, tile, i, &valid);
    if (!valid)
        atomic_or(&memory->is_invalid, 1);
}

COMPILED_ONCE void load_rows(const task *t, local tile_memory *memory, const span *tile) {
    const int term_count = has_column(t) ? size_of(tile).row : 0;
    const long top = tile->begin.row, column = first_column(t);
    local partial *to = memory->rows + t->lane;
    if (gathers(t)) {
        for (int row = t->rank; row < term_count; row += t->rank_count)
            to[row * t->lane_count] = lift_term(t, top + row, column);
        return;
    }
    /* A constant count unrolls, which puts all of a work-item's loads in flight together. */
    for (int i = 0; i < ITEM_STEPS; i++) {
        const int row = i * t->rank_count + t->rank;
        if (row < term_count)
            to[row * t->lane_count] =
                lift(&t->rule, t->values[(top + row) * t->job.width + column]);
    }
}

/* ends_by() and find_cut() of merge_path.cl, for a tile that has been loaded. */
static bool ends_in_tile_by(const task *t, local const tile_memory *memory, int segment, int row) {
    return has_ids(t) ? memory->marks[row] > segment : memory->marks[segment] <= row;
}

static tile_cut find_tile_cut(const task *t, local const tile_memory *memory, tile_cut size,
                              int step) {
    int low = max(0, step - size.row), high = min(size.segment, step);
    while (low < high) {
        const int segment = (low + high) / 2;
        if (ends_in_tile_by(t, memory, segment, step - segment - 1))
            low = segment + 1;
        else
            high = segment;
    }
    return (tile_cut){low, step - low};
}

#endif
