/* Mistakes in reading and validating splits and ids. */
#include "variant.h"

static bool ids_are_in_range(const operands *call) {
    for (int64_t row = 0; row < call->row_count; row++)
        if (call->indices[row] < 0 || call->indices[row] >= call->segment_count)
            return false;
    return true;
}
/* Enough to stay in bounds, but sorted ids must not decrease either. */
const variant accepts_bad_ids = {.indices_are_valid = ids_are_in_range, .kernels = SEGSUM_SORTED};

/* "No gaps" is about neighbours: the first id may be above 0. */
static bool ids_start_at_zero(const operands *call) {
    return call->indices[0] == 0 && right_indices_are_valid(call);
}
const variant refuses_good_ids = {.indices_are_valid = ids_start_at_zero,
                                  .kernels = SEGSUM_SORTED_NO_GAPS};

/* Each tile checks its own ids, and nobody compares its first with the last of the tile before. */
static bool each_tile_is_valid(const operands *call) {
    for (int64_t first = 0; first < call->row_count; first += TILE) {
        operands tile = *call;
        tile.indices += first;
        tile.row_count = MIN(TILE, call->row_count - first);
        if (!right_indices_are_valid(&tile))
            return false;
    }
    return true;
}
const variant misses_bad_id_at_tile_edge = {.indices_are_valid = each_tile_is_valid,
                                            .kernels = SEGSUM_SORTED};

/* Lengths are checked rather than splits, and the subtraction can wrap. */
static bool lengths_are_not_negative(const operands *call) {
    const uint64_t *splits = (const uint64_t *)call->indices;
    for (int64_t segment = 0; segment < call->segment_count; segment++)
        if ((int64_t)(splits[segment + 1] - splits[segment]) < 0)
            return false;
    return call->indices[0] == 0 && call->indices[call->segment_count] == call->row_count;
}
const variant lets_lengths_wrap = {.indices_are_valid = lengths_are_not_negative};

/* A split past the values is found out at the next one, after its row has been read. */
static segsum_status run_checking_as_it_goes(const operands *call) {
    const int64_t *splits = call->indices;
    if (splits[0] != 0 || splits[call->segment_count] != call->row_count)
        return SEGSUM_INVALID_INDEX;
    for (int64_t segment = 0; segment < call->segment_count; segment++) {
        if (splits[segment + 1] < splits[segment])
            return SEGSUM_INVALID_INDEX;
        right_store_segment(call, segment, splits[segment], splits[segment + 1]);
    }
    return SEGSUM_OK;
}
const variant reads_before_validating = {.run = run_checking_as_it_goes};

/* An `int` for an id: 2^32 + 1 passes for 1. */
static int64_t read_low_bits(const operands *call, int64_t row) {
    return (int32_t)call->indices[row];
}
const variant truncates_ids_to_32_bits = {.read_id = read_low_bits, .kernels = SEGSUM_UNSORTED};

/* Ids are validated whole, but the vector loop narrows them before it looks at their sign. */
static void scatter_narrowed_in_vectors(const operands *call) {
    for (int64_t row = 0; row < call->row_count; row++) {
        const bool is_in_tail = row >= call->row_count / TILE * TILE;
        const int64_t id = is_in_tail ? call->indices[row] : (int32_t)call->indices[row];
        if (id >= 0 && id < call->segment_count)
            call->totals[id] += call->values[row];
    }
}
const variant narrows_negative_ids = {.scatter = scatter_narrowed_in_vectors,
                                      .kernels = SEGSUM_UNSORTED};

/* Python's meaning of a negative index. The contract drops the row. */
static int64_t read_from_either_end(const operands *call, int64_t row) {
    const int64_t id = call->indices[row];
    return id < 0 ? id + call->segment_count : id;
}
const variant wraps_negative_ids = {.read_id = read_from_either_end, .kernels = SEGSUM_UNSORTED};

/* The vector loop widens with zeros, which turns id -1 into 2^32 - 1. */
static int64_t widen_with_zeros(const int32_t *indices, int64_t i, int64_t count) {
    return count < TILE ? indices[i] : (int64_t)(uint32_t)indices[i];
}
const variant zero_extends_int32_ids = {
    .widen = widen_with_zeros, .kernels = SEGSUM_UNSORTED, .more_flags = SEGSUM_EITHER_INDICES};

/* The path for long inputs loads int32 ids in pairs, and takes the second of each for the first. */
static int64_t widen_pairs_if_long(const int32_t *indices, int64_t i, int64_t count) {
    return indices[count < 1 << 21 ? i : i & ~1];
}
const variant misreads_int32_ids_when_long = {.widen = widen_pairs_if_long,
                                              .kernels = SEGSUM_UNSORTED,
                                              .more_flags = SEGSUM_EITHER_INDICES,
                                              .max_elements = ANY};
