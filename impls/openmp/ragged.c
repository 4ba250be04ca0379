/* The splits are the segments' ends already (merge_path_tmpl.c does the rest), and a bag's too.
 * They are checked while they are narrowed into a tile, before any of them is used. */
#include "indices.h"
#include "kernels.h"

static segsum_indices splits_of(const segsum_call *call) {
    return segsum_indices_in(call, call->indices);
}

static segsum_cut cut(const segsum_call *call, int64_t step) {
    return segsum_cut_either_splits(splits_of(call), call->segment_count, segsum_term_count(call),
                                    step);
}

/* INT32_LANES ends, counted from `first_row`. `lost_bits` gains what 31 bits cannot hold. A
 * negative int32 end may wrap instead, but then lies past the last row, which read_tile() finds. */
ALWAYS_INLINE uint32_vector read_ends(segsum_indices ends, int64_t position, uint64_t first_row,
                                      uint64_vector *lost_bits) {
    prefetch_span(indices_from(ends, position).data, INT32_LANES * index_size(ends),
                  PREFETCH_BYTES);
    if (ends.is_int32) {
        const uint32_vector counted =
            (uint32_vector)read_vector(ends, position) - (uint32_t)first_row;
        *lost_bits |= (uint64_vector)(counted & ~(uint32_t)INT32_MAX);
        return counted;
    }
    const uint64_vector low = read_vector(ends, position) - first_row;
    const uint64_vector high = read_vector(ends, position + INT64_LANES) - first_row;
    *lost_bits |= low | high;
    return low_halves(low, high);
}

/* Each split is read once, as a segment's end, and the next segment starts there. A decrease wraps
 * around to a huge length, so one test of all the bits finds it. */
ALWAYS_INLINE bool fill_tile(segsum_indices ends, uint64_t first_row, tile *next) {
    const int count = next->count, whole = count & -INT32_LANES;
    uint64_vector end_bits = {0};
    uint32_vector length_bits = {0}, before = {0};
#pragma GCC unroll 4
    for (int64_t i = 0; i < whole; i += INT32_LANES) {
        const uint32_vector counted = read_ends(ends, i, first_row, &end_bits);
        const uint32_vector starts = shifted_in(before, counted);
        length_bits |= counted - starts;
        store_uint32(next->starts + i, starts);
        store_uint32(next->lengths + i, counted - starts);
        before = counted;
    }
    uint64_t bits = or_lanes(end_bits | (uint64_vector)(length_bits & ~(uint32_t)INT32_MAX));
    uint64_t start = before[INT32_LANES - 1];
    for (int i = whole; i < count; i++) {
        const uint64_t end = (uint64_t)read_index(ends, i) - first_row;
        bits |= end | (end - start);
        next->starts[i] = (int32_t)start;
        next->lengths[i] = (int32_t)(end - start);
        start = end;
    }
    return bits <= INT32_MAX;
}

static bool read_tile(const segsum_call *call, segsum_cut at, segsum_cut end, tile *next) {
    const segsum_indices ends = indices_from(splits_of(call), at.segment + 1);
    return (at.segment > 0 || segsum_index_at(ends, -1) == 0) &&
           WITH_CONSTANT_INDEX_DTYPE(fill_tile, ends, (uint64_t)at.row, next) &&
           rows_in(next) <= end.row - at.row;
}

/* Whether `count` splits, a multiple of GROUP_SEGMENTS, rise by `length` from `first_row` on. */
ALWAYS_INLINE bool rise_evenly(segsum_indices splits, int64_t count, uint64_t first_row,
                               uint32_t length) {
    uint32_vector expected = {0}, differences = {0};
    uint64_vector lost_bits = {0};
    for (int lane = 0; lane < INT32_LANES; lane++)
        expected[lane] = lane * length;
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; i += INT32_LANES, expected += INT32_LANES * length)
        differences |= read_ends(splits, i, first_row, &lost_bits) ^ expected;
    return or_lanes((uint64_vector)differences) == 0 && or_lanes(lost_bits) <= INT32_MAX;
}

/* At most a tile, so that splits and values still stream together. The total of its lengths rules
 * out nearly every uneven one before they are read. */
static even_stretch find_even(const segsum_call *call, segsum_cut at, segsum_cut end) {
    const segsum_indices splits = indices_from(splits_of(call), at.segment);
    const int64_t count = smaller(end.segment - at.segment, TILE_SEGMENTS) & -GROUP_SEGMENTS;
    const uint64_t first_row = (uint64_t)at.row;
    const uint64_t length = (uint64_t)read_index(splits, 1) - first_row, total = count * length;
    const bool is_even =
        (uint64_t)read_index(splits, count) - first_row == total && length > 0 &&
        length <= MAX_EVEN_LENGTH && total <= (uint64_t)(end.row - at.row) &&
        WITH_CONSTANT_INDEX_DTYPE(rise_evenly, splits, count, first_row, (uint32_t)length);
    return (even_stretch){is_even ? count : 0, (int)length};
}

const boundaries IN_TIER(from_splits) = {cut, read_tile, .find_even = find_even};
