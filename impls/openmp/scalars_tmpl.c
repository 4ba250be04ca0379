/* Segments of width 1: runs of scalars. A loop over a short run would mispredict its exit, which
 * costs more than the arithmetic. So every run of a tile is loaded to the same reach and masked to
 * its own length, and a batch of LANES runs is reduced together. Longer runs go one by one. */
#include "indices.h"
#include "lanes.h"
#include "reducers.h"

ALWAYS_INLINE vector reduce_whole(reduction_rule rule, const stored *values, int count) {
    vector result = lift_vector(rule, values);
    for (int i = LANES; i < count; i += LANES)
        result = combine_vectors(result, lift_vector(rule, values + i));
    return result;
}

/* Up to `reach` values, with no branch. */
ALWAYS_INLINE vector reduce_within(int reach, reduction_rule rule, const stored *values,
                                   int32_t count) {
    vector result = lift_masked(rule, values, 0, count);
    for (int i = LANES; i < reach; i += LANES)
        result = combine_vectors(result, lift_masked(rule, values, i, count));
    return result;
}

ALWAYS_INLINE partial reduce_medium_run(const row_source *rows, const stored *values, int32_t count,
                                        int64_t bytes_ahead) {
    prefetch_span(values, MEDIUM_RUN * SEGSUM_VALUE_SIZE, bytes_ahead);
    if (rows->limit - values >= MEDIUM_RUN)
        return combine_lanes(reduce_within(MEDIUM_RUN, rows->rule, values, count));
    partial result = identity();
    for (int i = 0; i < count; i++)
        result = combine(result, lift(rows->rule, values[i]));
    return result;
}

/* STREAM_COUNT consecutive runs of `share` values each, a multiple of LINE_WIDTH. */
static partial reduce_streams(reduction_rule rule, const stored *values, int64_t share) {
    const int64_t ahead = streaming_distance(STREAM_PREFETCH_BYTES);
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
    const int64_t ahead = streaming_distance(PREFETCH_BYTES);
    vector result = identity_vector();
    for (; count > MEDIUM_RUN; count -= MEDIUM_RUN, values += MEDIUM_RUN) {
        if (ahead > 0)
            prefetch_span(values, MEDIUM_RUN * SEGSUM_VALUE_SIZE, ahead);
        result = combine_vectors(result, reduce_whole(rows->rule, values, MEDIUM_RUN));
    }
    return combine(combine_lanes(result), reduce_medium_run(rows, values, count, ahead));
}

/* A set of a tile's runs: bit i stands for run i. */
typedef uint64_t run_set;

static run_set first_runs(int count) {
    return count < 64 ? (UINT64_C(1) << count) - 1 : UINT64_MAX;
}

static inline run_set longer_than(int32_t length, const tile *runs) {
    int32_vector are_longer[MASK_VECTORS];
    for (int i = 0; i < MASK_VECTORS; i++)
        are_longer[i] = load_int32(runs->lengths + i * INT32_LANES) > length;
    return true_bits(are_longer) & first_runs(runs->count);
}

static bool are_few(run_set runs) {
    return __builtin_popcountll(runs) <= FEW_SEGMENTS;
}

/* The runs that are not chosen get the identity. */
static void reduce_one_by_one(const row_source *source, const tile *runs, run_set chosen,
                              partial *results) {
    const row_source rows = *source;
    /* Left as a loop, this becomes a string instruction that is slow to start. */
#pragma GCC unroll 32
    for (int i = 0; i < TILE_SEGMENTS; i += LANES)
        store(results + i, identity_vector());
    for (; chosen; chosen &= chosen - 1) {
        const int i = __builtin_ctzll(chosen);
        const stored *run = rows.values + runs->starts[i];
        const int32_t count = runs->lengths[i];
        results[i] = count > MEDIUM_RUN ? reduce_long_run(source, run, count)
                                        : reduce_medium_run(&rows, run, count, PREFETCH_BYTES);
    }
}

/* Runs that are shorter than a cache line take turns to prefetch one. */
ALWAYS_INLINE void prefetch_for_run(int reach, const stored *run, int place_in_batch) {
    const int runs_per_line = (int)larger(LINE_WIDTH / reach, 1);
    if (place_in_batch % runs_per_line == 0)
        prefetch_span(run, reach * SEGSUM_VALUE_SIZE, PREFETCH_BYTES);
}

ALWAYS_INLINE vector reduce_batch(int reach, reduction_rule rule, const stored *values,
                                  const int32_t *starts, const int32_t *lengths) {
    vector each[LANES];
    UNROLLED
    for (int i = 0; i < LANES; i++) {
        prefetch_for_run(reach, values + starts[i], i);
        each[i] = reduce_within(reach, rule, values + starts[i], lengths[i]);
    }
    return combine_each(each);
}

/* How many runs fill whole batches, and can be loaded to the reach within the buffer. */
static inline int batched_count(int reach, const row_source *rows, const tile *runs) {
    int count = runs->count & -LANES;
    while (count > 0 && rows->limit - rows->values < runs->starts[count - 1] + reach)
        count -= LANES;
    return count;
}

/* Declines if many runs are longer than the reach. A few go first, one by one: memory is then read,
 * and prefetched, in order. */
ALWAYS_INLINE bool reduce_in_batches(int reach, const row_source *rows, const tile *runs,
                                     partial *results) {
    const run_set too_long = longer_than(reach, runs);
    if (!are_few(too_long))
        return false;
    const int count = batched_count(reach, rows, runs);
    const run_set unbatched = first_runs(runs->count) & ~first_runs(count);
    if (too_long | unbatched)
        reduce_one_by_one(rows, runs, too_long | unbatched, results);

    const reduction_rule rule = rows->rule;
    const stored *values = rows->values;
    for (int64_t first = 0; first < count; first += LANES) {
        const int32_t *lengths = runs->lengths + first;
        vector batch = reduce_batch(reach, rule, values, runs->starts + first, lengths);
        if (too_long)
            batch = choose(load_counts(lengths) > (partial)reach, load(results + first), batch);
        store(results + first, batch);
    }
    return true;
}

static inline bool reduce_at_shortest_reach(const row_source *rows, const tile *runs,
                                            partial *results) {
    return reduce_in_batches(SHORT_RUN, rows, runs, results) ||
           reduce_in_batches(2 * SHORT_RUN, rows, runs, results) ||
           reduce_in_batches(MEDIUM_RUN / 2, rows, runs, results) ||
           reduce_in_batches(MEDIUM_RUN, rows, runs, results);
}

void IN_BUILD(reduce_scalars)(const row_source *rows, const tile *runs, partial *results) {
    const bool is_sparse = longer_than(SHORT_RUN, runs) && are_few(longer_than(0, runs));
    if (is_sparse || !reduce_at_shortest_reach(rows, runs, results))
        reduce_one_by_one(rows, runs, longer_than(0, runs), results);
}
