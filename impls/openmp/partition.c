#include "partition.h"

/* As if they were int64, so that their dtype changes no cut, and so no bit of a result. */
static int64_t index_bytes(const segsum_call *call) {
    const int64_t count = call->kernel == SEGSUM_AXIS     ? 0
                          : call->kernel == SEGSUM_RAGGED ? call->segment_count
                          : call->kernel == SEGSUM_BAG    ? call->segment_count + call->gather_count
                                                          : call->row_count;
    return count * (int64_t)sizeof(int64_t);
}

/* A power of two, which the usual thread counts divide. */
static int64_t task_count_for(int64_t bytes) {
    int64_t count = 1;
    while (count * count * 2 <= bytes / TASK_SCALE_BYTES)
        count *= 2;
    return count;
}

/* The slabs share out a row's cache lines. */
range slab_columns(const segment_partition *partition, const segsum_call *call, int64_t slab) {
    if (partition->slab_count == 1)
        return (range){0, call->width};
    const int64_t line = CACHE_LINE_BYTES / (int64_t)segsum_element_size(call->dtype);
    const range lines = share_of(divide_up(call->width, line), slab, partition->slab_count);
    return (range){lines.begin * line, smaller(lines.end * line, call->width)};
}

static int64_t widest_slab(const segsum_call *call) {
    return call->kernel == SEGSUM_BAG ? WIDE_ROW_BYTES / (int64_t)segsum_element_size(call->dtype)
                                      : SLAB_BYTES / partial_size(call->dtype);
}

segment_partition partition_segments(const segsum_call *call) {
    const int64_t row_bytes = call->width * (int64_t)segsum_element_size(call->dtype);
    const bool has_wide_rows = row_bytes > WIDE_ROW_BYTES;
    const int64_t result_bytes = call->width * partial_size(call->dtype);
    const int64_t steps = segsum_term_count(call) + call->segment_count;
    segment_partition partition = {
        .bytes = steps * row_bytes + index_bytes(call),
        .part_count = 1,
        .part_steps = steps,
        .slab_count = 1,
        .tile_segments = TILE_SEGMENTS,
        .workspace = 2 * sizeof(part_record),
    };
    if (has_wide_rows) {
        partition.slab_count = divide_up(call->width, widest_slab(call));
        partition.tile_segments = 1;
    } else if (TILE_SEGMENTS * result_bytes > TILE_RESULT_BYTES) {
        partition.tile_segments = TILE_RESULT_BYTES / result_bytes;
    }
    if (partition.bytes < TASK_SCALE_BYTES)
        return partition;

    const int64_t wanted = divide_up(task_count_for(partition.bytes), partition.slab_count);
    const int64_t max_steps = has_wide_rows ? BLOCK_ROWS : MAX_PART_STEPS;
    partition.part_count =
        larger(smaller(wanted, divide_up(steps, MIN_PART_STEPS)), divide_up(steps, max_steps));
    partition.part_steps = divide_up(steps, partition.part_count);
    partition.workspace +=
        (size_t)(partition.part_count - 1) * (sizeof(part_record) + 2 * (size_t)result_bytes);
    return partition;
}

/* With a spare line, so that neither a thread nor its prefetcher touches a neighbour's. */
static int64_t padded(int64_t bytes) {
    return (divide_up(bytes, CACHE_LINE_BYTES) + 1) * CACHE_LINE_BYTES;
}

/* A sum, or a max or min whose empty segments give the identity, needs no counts. */
static bool needs_counts(const segsum_call *call) {
    return segsum_takes_extreme(call) ? call->empty != SEGSUM_EMPTY_IDENTITY
                                      : call->reduction == SEGSUM_MEAN;
}

/* Only a sum of floats rounds. */
static bool rounds(const segsum_call *call) {
    return !segsum_takes_extreme(call) && !(call->dtype & (SEGSUM_INT32 | SEGSUM_INT64));
}

static piece_list take_pieces(unsorted_partition *partition, int64_t count, int64_t bytes) {
    const piece_list pieces = {(int64_t)partition->workspace, padded(bytes)};
    partition->workspace += (size_t)(count * pieces.bytes);
    return pieces;
}

/* See spills.h. It takes a block of rows to fill a slot. */
static void make_room_for_spills(unsorted_partition *partition, const segsum_call *call) {
    const int64_t tables = partition->table_count, owners = tables * partition->owner_count;
    const int64_t groups = group_count(partition, call);
    const int64_t most_slots = smaller(divide_up(call->row_count, tables) / BLOCK_ADDITIONS,
                                       divide_up(groups, partition->owner_count));
    /* A running_total takes the room of two partials. */
    const int64_t slot_bytes =
        (call->width << partition->group_bits) * 2 * partial_size(call->dtype);
    partition->tallies = take_pieces(partition, tables, groups * (int64_t)sizeof(uint32_t));
    partition->slots = take_pieces(partition, tables, groups * (int64_t)sizeof(int64_t));
    partition->spilled_groups =
        take_pieces(partition, owners, most_slots * (int64_t)sizeof(int64_t));
    partition->totals = take_pieces(partition, owners, most_slots * slot_bytes);
}

/* Doubles would double the traffic of a wide row, while a tally would double the work of a small
 * one. */
static bool is_tallied(const segsum_call *call) {
    if (!rounds(call))
        return false;
    if (call->width > MAX_SMALL_WIDTH)
        return true;
    return call->dtype != SEGSUM_FLOAT64 &&
           call->row_count < ROWS_PER_CELL * call->segment_count * call->width;
}

unsorted_partition partition_unsorted(const segsum_call *call, int thread_count) {
    const int64_t element_bytes = (int64_t)segsum_element_size(call->dtype);
    const int64_t input_bytes = call->row_count * call->width * element_bytes + index_bytes(call);
    const int64_t elements = call->segment_count * call->width;
    const int64_t count_bytes = needs_counts(call) * call->segment_count * (int64_t)sizeof(int64_t);
    const int64_t each_bytes = padded(elements * partial_size(call->dtype) + count_bytes);
    const int64_t threads = threads_for(input_bytes + each_bytes, thread_count);

    unsorted_partition partition = {.is_tallied = is_tallied(call)};
    partition.group_bits =
        partition.is_tallied && call->width <= MAX_SMALL_WIDTH ? SMALL_GROUP_BITS : 0;
    partition.table_count = smaller(threads, 1 + input_bytes / TABLE_BUDGET_DIVISOR / each_bytes);
    partition.owner_count = smaller(threads / partition.table_count, group_count(&partition, call));

    const int64_t cell_size =
        rounds(call) && !partition.is_tallied ? (int64_t)sizeof(double) : partial_size(call->dtype);
    partition.output_is_table = cell_size == element_bytes;
    partition.tables = take_pieces(&partition, partition.table_count - partition.output_is_table,
                                   elements * cell_size);
    if (count_bytes > 0)
        partition.counts = take_pieces(&partition, partition.table_count, count_bytes);
    if (partition.is_tallied)
        make_room_for_spills(&partition, call);
    return partition;
}
