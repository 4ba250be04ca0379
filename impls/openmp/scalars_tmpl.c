/* Segments of width 1: runs of scalars. A loop over a short run would mispredict its exit, which
 * costs more than the sum. So every run of a tile is loaded to the same reach and masked to its own
 * length, and LANES of them are reduced together. Longer runs are summed one by one. */
#include "segments.h"

#include <segsum/sdk/total.h>

ALWAYS_INLINE vector sum_whole(const segsum_value *values, int count) {
    vector sum = load(values);
    for (int i = LANES; i < count; i += LANES)
        sum += load(values + i);
    return sum;
}

/* Up to `reach` values, with no branch. */
ALWAYS_INLINE vector sum_within(int reach, const segsum_value *values, int32_t count) {
    vector sum = load_masked(values, 0, count);
    for (int i = LANES; i < reach; i += LANES)
        sum += load_masked(values, i, count);
    return sum;
}

ALWAYS_INLINE segsum_value sum_medium_run(const segsum_value *values, int32_t count,
                                          const segsum_value *limit, int64_t bytes_ahead) {
    prefetch_span(values, MEDIUM_RUN * SEGSUM_VALUE_SIZE, bytes_ahead);
    if (limit - values >= MEDIUM_RUN)
        return sum_lanes(sum_within(MEDIUM_RUN, values, count));
    segsum_value sum = 0;
    for (int i = 0; i < count; i++)
        sum += values[i];
    return sum;
}

/* STREAM_COUNT consecutive runs of `share` values each, a multiple of LINE_WIDTH. */
static segsum_value sum_streams(const segsum_value *values, int64_t share) {
    const int64_t ahead = streaming_distance(STREAM_PREFETCH_BYTES);
    segsum_total total = {0};
    for (int64_t at = 0; at < share;) {
        const int64_t block_end = smaller(share, at + BLOCK_ADDITIONS * LINE_WIDTH);
        vector sums[STREAM_COUNT] = {0};
        for (; at < block_end; at += LINE_WIDTH)
            for (int s = 0; s < STREAM_COUNT; s++) {
                if (ahead > 0)
                    prefetch(values + s * share + at, ahead);
                sums[s] += sum_whole(values + s * share + at, LINE_WIDTH);
            }
        for (int s = 1; s < STREAM_COUNT; s++)
            sums[0] += sums[s];
        segsum_total_add(&total, sum_lanes(sums[0]));
    }
    return segsum_total_value(total);
}

/* Streams, or else halves until plain additions keep the error bound. */
static segsum_value sum_long_run(const segsum_value *values, int32_t count,
                                 const segsum_value *limit) {
    if (count >= STREAM_COUNT * STREAM_BYTES / SEGSUM_VALUE_SIZE) {
        const int32_t share = count / (STREAM_COUNT * LINE_WIDTH) * LINE_WIDTH;
        const int32_t streamed = STREAM_COUNT * share;
        return sum_streams(values, share) +
               sum_long_run(values + streamed, count - streamed, limit);
    }
    if (count > BLOCK_ADDITIONS * MEDIUM_RUN) {
        const int32_t half = count / (2 * MEDIUM_RUN) * MEDIUM_RUN;
        const segsum_value first = sum_long_run(values, half, limit);
        return first + sum_long_run(values + half, count - half, limit);
    }
    const int64_t ahead = streaming_distance(PREFETCH_BYTES);
    vector sum = {0};
    for (; count > MEDIUM_RUN; count -= MEDIUM_RUN, values += MEDIUM_RUN) {
        if (ahead > 0)
            prefetch_span(values, MEDIUM_RUN * SEGSUM_VALUE_SIZE, ahead);
        sum += sum_whole(values, MEDIUM_RUN);
    }
    return sum_lanes(sum) + sum_medium_run(values, count, limit, ahead);
}

/* Bit i is set if i < count. */
static uint64_t first_bits(int count) {
    return count < 64 ? (UINT64_C(1) << count) - 1 : UINT64_MAX;
}

static inline uint64_t longer_than(int32_t length, const tile *segments) {
    int32_vector are_longer[MASK_VECTORS];
    for (int i = 0; i < MASK_VECTORS; i++)
        are_longer[i] = load_int32(segments->lengths + i * INT32_LANES) > length;
    return true_bits(are_longer) & first_bits(segments->count);
}

static bool are_few(uint64_t segments) {
    return __builtin_popcountll(segments) <= FEW_SEGMENTS;
}

static inline void clear_output(const tile *segments) {
    segsum_value *output = segments->output;
    if (segments->count < TILE_SEGMENTS) {
        memset(output, 0, (size_t)segments->count * sizeof *output);
        return;
    }
    /* Left as a loop, this becomes a string instruction that is slow to start. */
#pragma GCC unroll 32
    for (int i = 0; i < TILE_SEGMENTS; i += LANES)
        store(output + i, (vector){0});
}

/* Writes zero for the rest, and leaves the chosen empty, so that a batch can add to all alike. */
static void sum_one_by_one(tile *segments, uint64_t chosen) {
    clear_output(segments);
    for (; chosen; chosen &= chosen - 1) {
        const int i = __builtin_ctzll(chosen);
        const segsum_value *run = segments->values + segments->starts[i];
        const int32_t count = segments->lengths[i];
        segments->output[i] = count > MEDIUM_RUN
                                  ? sum_long_run(run, count, segments->limit)
                                  : sum_medium_run(run, count, segments->limit, PREFETCH_BYTES);
        segments->lengths[i] = 0;
    }
}

/* Declines if many segments are longer than the reach. A few go first, one by one: memory is then
 * read, and prefetched, in order. So do those that leave no room to overshoot, or fill no batch. */
ALWAYS_INLINE bool sum_in_batches(int reach, tile *segments) {
    uint64_t others = longer_than(reach, segments);
    if (!are_few(others))
        return false;
    const segsum_value *values = segments->values;
    segsum_value *output = segments->output;
    int count = segments->count & -LANES;
    while (count > 0 && segments->limit - values < segments->starts[count - 1] + reach)
        count -= LANES;
    others |= first_bits(segments->count) & ~first_bits(count);
    if (others)
        sum_one_by_one(segments, others);

    for (int64_t first = 0; first < count; first += LANES) {
        vector sums[LANES];
#pragma GCC unroll 8
        for (int i = 0; i < LANES; i++) {
            const segsum_value *run = values + segments->starts[first + i];
            if (i * reach * SEGSUM_VALUE_SIZE % CACHE_LINE_BYTES == 0)
                prefetch_span(run, reach * SEGSUM_VALUE_SIZE, PREFETCH_BYTES);
            sums[i] = sum_within(reach, run, segments->lengths[first + i]);
        }
        const vector batch = sum_each(sums);
        store(output + first, others ? load(output + first) + batch : batch);
    }
    return true;
}

static inline bool sum_at_shortest_reach(tile *segments) {
    return sum_in_batches(SHORT_RUN, segments) || sum_in_batches(2 * SHORT_RUN, segments) ||
           sum_in_batches(MEDIUM_RUN / 2, segments) || sum_in_batches(MEDIUM_RUN, segments);
}

void TIERED(sum_scalars)(tile *segments) {
    const bool is_sparse = longer_than(SHORT_RUN, segments) && are_few(longer_than(0, segments));
    if (is_sparse || !sum_at_shortest_reach(segments))
        sum_one_by_one(segments, longer_than(0, segments));
}
