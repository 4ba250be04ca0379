/* Segments of width 1: runs of scalars. A loop over a short run would mispredict its exit, which
 * costs more than the arithmetic. So every run of a group is loaded to the same reach and masked to
 * its own length, and a batch of LANES runs is reduced together. Longer runs go one by one. */
#ifndef OPENMP_SCALARS_H
#define OPENMP_SCALARS_H

#include "run.h"
#include "vectors/integers.h"

/* Up to GROUP_SEGMENTS runs of a tile, and where their results go. */
typedef struct {
    const int32_t *starts, *lengths;
    int count;
    partial *results;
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

/* The shortest reach that leaves out few runs, and those runs. It is 0 if batches would not pay,
 * since most runs are empty or most are long, and all that have values are then left out. */
static inline int choose_reach(run_group runs, run_set *too_long) {
    *too_long = longer_than(SHORT_RUN, runs);
    if (!*too_long)
        return SHORT_RUN;
    const run_set filled = longer_than(0, runs);
    int reach = SHORT_RUN;
    while (!are_few(*too_long) && reach < MEDIUM_RUN)
        *too_long = longer_than(reach *= 2, runs);
    if (are_few(*too_long) && !are_few(filled))
        return reach;
    *too_long = filled;
    return 0;
}

/* The runs that are left out go first: memory is then read, and prefetched, in order. */
static inline void reduce_group(const row_source *rows, run_group runs) {
    run_set too_long;
    const int reach = choose_reach(runs, &too_long);
    if (reach == 0) {
        reduce_one_by_one(rows, runs.starts, runs.lengths, too_long, runs.results);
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

static __attribute__((noinline)) void reduce_scalars(const row_source *rows, const tile *runs,
                                                     partial *results) {
    for (int first = 0; first < runs->count; first += GROUP_SEGMENTS) {
        const int count = (int)smaller(runs->count - first, GROUP_SEGMENTS);
        reduce_group(
            rows, (run_group){runs->starts + first, runs->lengths + first, count, results + first});
    }
}

#endif
