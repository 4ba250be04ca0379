/* The splits are the segments' ends already (merge_path_tmpl.c does the rest), and a bag's too.
 * They are checked while they are narrowed into a tile, before any of them is used. */
#include "indices.h"
#include "partition.h"
#include "tile.h"

static segsum_cut cut(const segsum_call *call, int64_t step) {
    return segsum_cut_splits(segsum_address(call->indices), call->segment_count,
                             segsum_term_count(call), step);
}

/* These two return the bits of all the lengths. */
static uint64_t read_whole_tile(const uint64_t *splits, tile *next) {
    const uint32_t first_row = (uint32_t)splits[0];
    uint64_vector length_bits = {0};
    prefetch_span(splits, TILE_SEGMENTS * sizeof *splits, PREFETCH_BYTES);
    for (int i = 0; i < TILE_SEGMENTS; i += INT32_LANES) {
        uint64_vector starts[2], lengths[2];
        for (int half = 0; half < 2; half++) {
            starts[half] = load_uint64(splits + i + half * INT64_LANES);
            lengths[half] = load_uint64(splits + i + half * INT64_LANES + 1) - starts[half];
            length_bits |= lengths[half];
        }
        store_uint32(next->starts + i, low_halves(starts[0], starts[1]) - first_row);
        store_uint32(next->lengths + i, low_halves(lengths[0], lengths[1]));
    }
    return or_lanes(length_bits);
}

static uint64_t read_any_tile(const uint64_t *splits, uint64_t first_row, tile *next) {
    uint64_t start = first_row, length_bits = 0;
    for (int i = 0; i < next->count; start = splits[++i]) {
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
    const uint64_t length_bits = next->count == TILE_SEGMENTS
                                     ? read_whole_tile(splits, next)
                                     : read_any_tile(splits, first_row, next);
    return length_bits <= INT32_MAX && splits[next->count] - first_row <= (uint64_t)row_count;
}

static bool is_even_tile(const uint64_t *splits, uint64_t length) {
    uint64_vector expected = {0}, differences = {0};
    for (int lane = 0; lane < INT64_LANES; lane++)
        expected[lane] = splits[0] + lane * length;
    prefetch_span(splits, TILE_SEGMENTS * sizeof *splits, PREFETCH_BYTES);
    for (int i = 0; i < TILE_SEGMENTS; i += INT64_LANES, expected += INT64_LANES * length)
        differences |= load_uint64(splits + i) ^ expected;
    return or_lanes(differences) == 0;
}

/* A tile's total rules out nearly every uneven one before its splits are read. */
static even_stretch find_even(const segsum_call *call, segsum_cut from, segsum_cut end) {
    const uint64_t *splits = (const uint64_t *)segsum_address(call->indices) + from.segment;
    const uint64_t length = splits[1] - splits[0], tile_rows = TILE_SEGMENTS * length;
    const int64_t most = smaller(end.segment - from.segment, EVEN_STRETCH_SEGMENTS);
    int64_t count = 0;
    while (count + TILE_SEGMENTS <= most &&
           splits[count + TILE_SEGMENTS] - splits[count] == tile_rows && length > 0 &&
           length <= SHORT_EVEN_RUN && splits[count + TILE_SEGMENTS] <= (uint64_t)end.row &&
           is_even_tile(splits + count, length))
        count += TILE_SEGMENTS;
    return (even_stretch){count, (int)length};
}

segsum_status IN_TIER(ragged)(const segsum_call *call, int thread_count) {
    static const boundaries from_splits = {cut, read_tile, find_even};
    const int64_t *row_splits = segsum_address(call->indices);
    if (row_splits[0] != 0 || row_splits[call->segment_count] != segsum_term_count(call))
        return SEGSUM_INVALID_INDEX;
    return SELECT_BUILD(walk, call)(call, &from_splits, thread_count);
}
