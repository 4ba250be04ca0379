/* One run of scalars, which is a segment of width 1. */
#ifndef OPENMP_RUN_H
#define OPENMP_RUN_H

#include "rows.h"
#include "vectors/lanes.h"

/* `count` values, a multiple of LANES. */
ALWAYS_INLINE vector reduce_whole(reduction_rule rule, const stored *values, int count) {
    vector result = lift_vector(rule, values);
    for (int i = LANES; i < count; i += LANES)
        result = combine_vectors(result, lift_vector(rule, values + i));
    return result;
}

/* Loads `reach` values and reduces the first `count`, with no branch. Joining pairs first halves
 * the chain of waits. */
ALWAYS_INLINE vector reduce_within(int reach, reduction_rule rule, const stored *values,
                                   int32_t count) {
    const int32_vector counts = in_every_lane(count);
    if (reach == LANES)
        return lift_masked(rule, values, 0, counts);
    vector result = identity_vector();
    for (int i = 0; i < reach; i += 2 * LANES) {
        const vector pair = combine_vectors(lift_masked(rule, values, i, counts),
                                            lift_masked(rule, values, i + LANES, counts));
        result = i == 0 ? pair : combine_vectors(result, pair);
    }
    return result;
}

/* Up to MEDIUM_RUN values, under a mask unless that would load past the buffer's end. */
ALWAYS_INLINE partial reduce_medium_run(const row_source *rows, const stored *values, int32_t count,
                                        int64_t ahead) {
    prefetch_span(values, MEDIUM_RUN * SEGSUM_VALUE_SIZE, ahead);
    if (rows->limit - values >= MEDIUM_RUN)
        return combine_lanes(reduce_within(MEDIUM_RUN, rows->rule, values, count));
    partial result = identity();
    for (int i = 0; i < count; i++)
        result = combine(result, lift(rows->rule, values[i]));
    return result;
}

/* STREAM_COUNT consecutive runs of `share` values each, a multiple of LINE_WIDTH. */
static partial reduce_streams(reduction_rule rule, const stored *values, int64_t share) {
    const int64_t ahead = distance_in_streams();
    running_total total = total_start();
    for (int64_t at = 0; at < share;) {
        const int64_t block_end = smaller(share, at + BLOCK_ADDITIONS * LINE_WIDTH);
        vector results[STREAM_COUNT];
        for (int s = 0; s < STREAM_COUNT; s++)
            results[s] = identity_vector();
        for (; at < block_end; at += LINE_WIDTH)
            for (int s = 0; s < STREAM_COUNT; s++) {
                const stored *line = values + s * share + at;
                if (ahead > 0)
                    prefetch(line, ahead);
                results[s] = combine_vectors(results[s], reduce_whole(rule, line, LINE_WIDTH));
            }
        for (int s = 1; s < STREAM_COUNT; s++)
            results[0] = combine_vectors(results[0], results[s]);
        total_add(&total, combine_lanes(results[0]));
    }
    return total_result(total);
}

/* Streams, or else halves until plain additions keep the error bound. */
static __attribute__((noinline)) partial reduce_long_run(const row_source *rows,
                                                         const stored *values, int32_t count) {
    if (count >= STREAM_COUNT * STREAM_BYTES / SEGSUM_VALUE_SIZE) {
        const int32_t share = count / (STREAM_COUNT * LINE_WIDTH) * LINE_WIDTH;
        const int32_t streamed = STREAM_COUNT * share;
        const partial first = reduce_streams(rows->rule, values, share);
        return combine(first, reduce_long_run(rows, values + streamed, count - streamed));
    }
    if (count > BLOCK_ADDITIONS * MEDIUM_RUN) {
        const int32_t half = count / (2 * MEDIUM_RUN) * MEDIUM_RUN;
        const partial first = reduce_long_run(rows, values, half);
        return combine(first, reduce_long_run(rows, values + half, count - half));
    }
    const int64_t ahead = rows->ahead.reading;
    vector result = identity_vector();
    for (; count > MEDIUM_RUN; count -= MEDIUM_RUN, values += MEDIUM_RUN) {
        if (ahead > 0)
            prefetch_span(values, MEDIUM_RUN * SEGSUM_VALUE_SIZE, ahead);
        result = combine_vectors(result, reduce_whole(rows->rule, values, MEDIUM_RUN));
    }
    return combine(combine_lanes(result), reduce_medium_run(rows, values, count, ahead));
}

#endif
