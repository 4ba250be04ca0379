/* Segments of width 1: runs of scalars. A loop over a short run would mispredict its exit, which
 * costs more than the arithmetic. So every run of a group is loaded to the same reach and masked to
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

/* Up to `reach` values, with no branch. Joining pairs first halves the chain of waits. */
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

/* Up to GROUP_SEGMENTS runs of a tile, and where their results go. */
typedef struct {
    const int32_t *starts, *lengths;
    int count;
    partial *results;
    const uint64_t *splits; /* or NULL */
} run_group;

/* Bit i stands for run i of a group. */
typedef uint64_t run_set;

static run_set first_runs(int count) {
    return count < 64 ? (UINT64_C(1) << count) - 1 : UINT64_MAX;
}

ALWAYS_INLINE run_set longer_than(int32_t length, run_group runs) {
    int32_vector are_longer[MASK_VECTORS];
    for (int i = 0; i < MASK_VECTORS; i++)
        are_longer[i] = load_int32(runs.lengths + i * INT32_LANES) > length;
    return true_bits(are_longer) & first_runs(runs.count);
}

static bool are_few(run_set runs) {
    return __builtin_popcountll(runs) <= FEW_SEGMENTS;
}

/* The runs that are not chosen get the identity. */
static void reduce_one_by_one(const row_source *source, const int32_t *starts,
                              const int32_t *lengths, run_set chosen, partial *results) {
    const row_source rows = *source;
    /* Left as a loop, this becomes a string instruction that is slow to start. */
#pragma GCC unroll 32
    for (int i = 0; i < GROUP_SEGMENTS; i += LANES)
        store(results + i, identity_vector());
    for (; chosen; chosen &= chosen - 1) {
        const int i = __builtin_ctzll(chosen);
        const stored *run = rows.values + starts[i];
        results[i] = lengths[i] > MEDIUM_RUN
                         ? reduce_long_run(source, run, lengths[i])
                         : reduce_medium_run(&rows, run, lengths[i], PREFETCH_BYTES);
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

/* The first `count` runs, which fill whole batches. Those that are too long keep their results. */
ALWAYS_INLINE void reduce_batches(int reach, const row_source *rows, run_group runs, int count,
                                  bool some_are_too_long) {
    const reduction_rule rule = rows->rule;
    const stored *values = rows->values;
    for (int64_t first = 0; first < count; first += LANES) {
        const int32_t *lengths = runs.lengths + first;
        partial *results = runs.results + first;
        vector batch = reduce_batch(reach, rule, values, runs.starts + first, lengths);
        if (some_are_too_long)
            batch = choose(load_counts(lengths) > (partial)reach, load(results), batch);
        store(results, batch);
    }
}

/* How many runs fill whole batches, and can be loaded to the reach within the buffer. */
static inline int batched_count(int reach, const row_source *rows, run_group runs) {
    int count = runs.count & -LANES;
    while (count > 0 && rows->limit - rows->values < runs.starts[count - 1] + reach)
        count -= LANES;
    return count;
}

/* Takes the shortest reach that leaves out few runs. Those go first, one by one: memory is then
 * read, and prefetched, in order. */
static inline void reduce_group(const row_source *rows, run_group runs) {
    int reach = SHORT_RUN;
    run_set too_long = longer_than(reach, runs);
    const run_set filled = too_long ? longer_than(0, runs) : 0;
    const bool is_sparse = too_long && are_few(filled);
    while (!are_few(too_long) && reach < MEDIUM_RUN)
        too_long = longer_than(reach *= 2, runs);
    /* Here the splits are most of the traffic, which would otherwise pause until the next tile. */
    if (is_sparse && runs.splits)
        prefetch_span(runs.splits, GROUP_SEGMENTS * sizeof *runs.splits,
                      PREFETCH_BYTES + TILE_SEGMENTS * sizeof *runs.splits);
    if (is_sparse || !are_few(too_long)) {
        reduce_one_by_one(rows, runs.starts, runs.lengths, filled, runs.results);
        return;
    }
    const int count = batched_count(reach, rows, runs);
    const run_set left_out = too_long | (first_runs(runs.count) & ~first_runs(count));
    if (left_out)
        reduce_one_by_one(rows, runs.starts, runs.lengths, left_out, runs.results);

    if (reach == SHORT_RUN)
        reduce_batches(SHORT_RUN, rows, runs, count, too_long);
    else if (reach == 2 * SHORT_RUN)
        reduce_batches(2 * SHORT_RUN, rows, runs, count, too_long);
    else if (reach == MEDIUM_RUN / 2)
        reduce_batches(MEDIUM_RUN / 2, rows, runs, count, too_long);
    else
        reduce_batches(MEDIUM_RUN, rows, runs, count, too_long);
}

void IN_BUILD(reduce_scalars)(const row_source *rows, const tile *runs, partial *results) {
    for (int first = 0; first < runs->count; first += GROUP_SEGMENTS) {
        const int count = (int)smaller(runs->count - first, GROUP_SEGMENTS);
        const uint64_t *splits = runs->splits ? runs->splits + first : NULL;
        reduce_group(rows, (run_group){runs->starts + first, runs->lengths + first, count,
                                       results + first, splits});
    }
}
