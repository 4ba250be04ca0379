/* Short segments of width 1. A loop over each would mispredict its exit, which costs more than the
 * sum. So every segment of a tile is loaded to the same reach and masked to its own length, and
 * LANES of them are reduced together. The few that are longer are then summed one by one. */
#include "segments.h"

/* The first `count` values, by loading `reach` of them. */
ALWAYS_INLINE vector sum_masked(const segsum_value *values, int64_t count, int reach) {
    vector sum = load_first(values, count);
    for (int i = LANES; i < reach; i += LANES)
        sum += load_first(values + i, count - i);
    return sum;
}

ALWAYS_INLINE void prefetch_run(const segsum_value *values, int count, int bytes_ahead) {
    for (int i = 0; i < count * SEGSUM_VALUE_SIZE; i += CACHE_LINE_BYTES)
        prefetch(values, bytes_ahead + i);
}

static vector sum_run_near_limit(const segsum_value *values, int64_t count) {
    vector sum = {0};
    for (int64_t i = 0; i < count; i += LANES)
        sum += load_before(values + i, values + count);
    return sum;
}

static vector sum_long_run(const segsum_value *values, int64_t count, const segsum_value *limit);

ALWAYS_INLINE vector sum_run(const segsum_value *values, int64_t count, const segsum_value *limit) {
    prefetch_run(values, MEDIUM_RUN, PREFETCH_BYTES);
    if (count > MEDIUM_RUN)
        return sum_long_run(values, count, limit);
    if (limit - values < MEDIUM_RUN)
        return sum_run_near_limit(values, count);
    return sum_masked(values, count, MEDIUM_RUN);
}

/* Halving a long run keeps the error to the logarithm of its length. */
static vector sum_long_run(const segsum_value *values, int64_t count, const segsum_value *limit) {
    if (count > BLOCK_ADDITIONS * MEDIUM_RUN)
        return sum_long_run(values, count / 2, limit) +
               sum_long_run(values + count / 2, count - count / 2, limit);
    vector sum = {0};
    for (; count > MEDIUM_RUN; count -= MEDIUM_RUN, values += MEDIUM_RUN) {
        prefetch_run(values, MEDIUM_RUN, PREFETCH_BYTES);
        vector chunk = load(values);
        for (int i = LANES; i < MEDIUM_RUN; i += LANES)
            chunk += load(values + i);
        sum += chunk;
    }
    return sum + sum_run(values, count, limit);
}

/* Bit i is set if i < count. */
static uint64_t first_bits(int count) {
    return count < 64 ? (UINT64_C(1) << count) - 1 : UINT64_MAX;
}

static inline uint64_t longer_than(const tile *segments, int32_t length) {
    uint64_t bits = 0;
    for (int i = 0; i < TILE_SEGMENTS; i += INT32_LANES) {
        const int32_t *splits = segments->splits + i;
        bits |= int32_bits(load_int32(splits + 1) - load_int32(splits) > length) << i;
    }
    return bits & first_bits(segments->count);
}

/* Sums LANES segments at a time, rightly for those of up to `reach` values. Returns the segments
 * that it left: those of an incomplete batch, or too near the end of the buffer. */
ALWAYS_INLINE uint64_t sum_batches(const tile *segments, int reach) {
    const segsum_value *values = segments->values;
    segsum_value *output = segments->output;
    const int64_t last_start = segments->limit - values - reach;
    const int count = segments->count;
    int done = 0;

    for (; done + LANES <= count && segments->splits[done + LANES] <= last_start; done += LANES) {
        const int32_t *splits = segments->splits + done;
        vector sums[LANES];
#pragma GCC unroll 8
        for (int i = 0; i < LANES; i++) {
            const int64_t begin = splits[i], end = splits[i + 1];
            if (i * reach * SEGSUM_VALUE_SIZE % CACHE_LINE_BYTES == 0)
                prefetch_run(values + begin, reach, PREFETCH_BYTES);
            sums[i] = sum_masked(values + begin, smaller(end - begin, reach), reach);
        }
        store(output + done, sum_each(sums));
    }
    return first_bits(count) & ~first_bits(done);
}

static bool are_few(uint64_t segments) {
    return __builtin_popcountll(segments) <= FEW_SEGMENTS;
}

void TIERED(sum_scalars)(const tile *segments) {
    uint64_t left = longer_than(segments, 0);
    if (are_few(left)) {
        memset(segments->output, 0, (size_t)segments->count * sizeof(segsum_value));
    } else if (are_few(left = longer_than(segments, SHORT_RUN))) {
        left |= sum_batches(segments, SHORT_RUN);
    } else if (are_few(left = longer_than(segments, MEDIUM_RUN / 2))) {
        left |= sum_batches(segments, MEDIUM_RUN / 2);
    } else {
        left = first_bits(segments->count);
    }
    for (; left; left &= left - 1) {
        const int i = __builtin_ctzll(left);
        const int64_t begin = segments->splits[i], end = segments->splits[i + 1];
        segments->output[i] =
            sum_lanes(sum_run(segments->values + begin, end - begin, segments->limit));
    }
}
