/* The splits are the segments' ends already (merge_path_tmpl.c does the rest), and a bag's too.
 * They are checked while they are narrowed into a tile, before any of them is used. */
#include "indices.h"
#include "partition.h"
#include "prefetch.h"
#include "tile.h"

static segsum_cut cut(const segsum_call *call, int64_t step) {
    return segsum_cut_splits(segsum_address(call->indices), call->segment_count,
                             segsum_term_count(call), step);
}

/* Reads `count` segments, a multiple of INT32_LANES. Like the next, it returns the bits of all
 * their lengths. */
static uint64_t read_vectors(const uint64_t *splits, int count, tile *next) {
    const uint32_t first_row = (uint32_t)splits[0];
    uint64_vector length_bits = {0};
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; i += INT32_LANES) {
        prefetch_span(splits + i, INT32_LANES * sizeof *splits, PREFETCH_BYTES);
        uint64_vector starts[2], lengths[2];
        for (int half = 0; half < 2; half++) {
            starts[half] = load_uint64(splits + i + half * INT64_LANES);
            lengths[half] = load_uint64(splits + i + half * INT64_LANES + 1) - starts[half];
        }
        length_bits |= lengths[0] | lengths[1];
        store_uint32(next->starts + i, low_halves(starts[0], starts[1]) - first_row);
        store_uint32(next->lengths + i, low_halves(lengths[0], lengths[1]));
    }
    return or_lanes(length_bits);
}

/* A head starts at the cut, and not at its split. */
static uint64_t read_one_by_one(const uint64_t *splits, uint64_t first_row, int first, tile *next) {
    uint64_t start = first == 0 ? first_row : splits[first], length_bits = 0;
    for (int i = first; i < next->count; start = splits[++i]) {
        length_bits |= splits[i + 1] - start;
        next->starts[i] = (int32_t)(start - first_row);
        next->lengths[i] = (int32_t)(splits[i + 1] - start);
    }
    return length_bits;
}

/* A decrease wraps around to a huge length, so one test of all the lengths' bits finds it. */
static bool read_tile(const segsum_call *call, segsum_cut from, int64_t row_count, tile *next) {
    const uint64_t *splits = (const uint64_t *)segsum_address(call->indices) + from.segment;
    const uint64_t first_row = (uint64_t)from.row;
    next->splits = splits;
    const int whole = next->count & -INT32_LANES;
    const uint64_t length_bits =
        read_vectors(splits, whole, next) | read_one_by_one(splits, first_row, whole, next);
    return length_bits <= INT32_MAX && splits[next->count] - first_row <= (uint64_t)row_count;
}

static bool rise_evenly(const uint64_t *splits, int64_t count, uint64_t length) {
    uint64_vector expected = {0}, differences = {0};
    for (int lane = 0; lane < INT64_LANES; lane++)
        expected[lane] = splits[0] + lane * length;
    for (const uint64_t *group = splits; group < splits + count; group += GROUP_SEGMENTS) {
        prefetch_span(group, GROUP_SEGMENTS * sizeof *splits, PREFETCH_BYTES);
#pragma GCC unroll 32
        for (int i = 0; i < GROUP_SEGMENTS; i += INT64_LANES, expected += INT64_LANES * length)
            differences |= load_uint64(group + i) ^ expected;
    }
    return or_lanes(differences) == 0;
}

/* At most a tile, so that splits and values still stream together. The total of its lengths rules
 * out nearly every uneven one before they are read. */
static even_stretch find_even(const segsum_call *call, segsum_cut from, segsum_cut end) {
    const uint64_t *splits = (const uint64_t *)segsum_address(call->indices) + from.segment;
    const int64_t count = smaller(end.segment - from.segment, TILE_SEGMENTS) & -GROUP_SEGMENTS;
    const uint64_t length = splits[1] - splits[0], total = splits[count] - splits[0];
    const bool is_even = total == count * length && length > 0 && length <= SHORT_EVEN_RUN &&
                         total <= (uint64_t)(end.row - from.row) &&
                         rise_evenly(splits, count, length);
    return (even_stretch){is_even ? count : 0, (int)length};
}

segsum_status IN_TIER(ragged)(const segsum_call *call, int thread_count) {
    static const boundaries from_splits = {cut, read_tile, find_even};
    const int64_t *row_splits = segsum_address(call->indices);
    if (row_splits[0] != 0 || row_splits[call->segment_count] != segsum_term_count(call))
        return SEGSUM_INVALID_INDEX;
    return SELECT_BUILD(walk, call)(call, &from_splits, thread_count);
}
