/* Short runs of scalars that all have one length, as a short last axis has. They cost so little
 * that tiles would be most of the work, and their output is a large share of the traffic. */
#include "lanes.h"
#include "reducers.h"

/* Runs of 1, 2 or 4 fill whole vectors, and are joined by combining neighbours. */
ALWAYS_INLINE vector reduce_packed_batch(reduction_rule rule, const stored *values, int length) {
    vector level[4];
    for (int i = 0; i < length; i++)
        level[i] = lift_vector(rule, values + i * LANES);
    for (int count = length / 2; count > 0; count /= 2)
        for (int i = 0; i < count; i++)
            level[i] = combine_neighbours(level[2 * i], level[2 * i + 1]);
    return level[0];
}

/* Overshoots the last run by less than a vector. */
ALWAYS_INLINE vector reduce_any_batch(reduction_rule rule, const stored *values, int64_t length,
                                      int longest) {
    const int64_t whole = longest <= 2 * LANES ? (longest - 1) & -LANES : (length - 1) & -LANES;
    vector each[LANES];
    for (int i = 0; i < LANES; i++)
        each[i] = lift_masked(rule, values + i * length + whole, 0,
                              in_every_lane((int32_t)(length - whole)));
    for (int64_t at = 0; at < whole; at += LANES)
        for (int i = 0; i < LANES; i++)
            each[i] = combine_vectors(each[i], lift_vector(rule, values + i * length + at));
    return combine_each(each);
}

/* A store to an aligned address that skips the cache, and so need not read the line first. */
static inline void store_uncached(stored *to, const stored *lanes) {
#if HAS_AVX
    typedef int32_t piece __attribute__((vector_size(LOAD_BYTES)));
    piece bits;
    memcpy(&bits, lanes, sizeof bits);
    __asm__("vmovntdq %1, %0" : "=m"(*(piece *)to) : "x"(bits));
#else
    memcpy(to, lanes, LOAD_BYTES);
#endif
}

typedef struct {
    reduction_rule rule;
    const stored *values;
    stored *output;
    int64_t count, ahead;
    bool skips_cache;
} batches;

/* `longest` is a constant. The length is at most that, and more than half of it. */
ALWAYS_INLINE void finish_batches_of(int length, int longest, batches work) {
    const bool is_packed = longest <= 4 && longest != 3;
    for (int64_t at = 0; at + LANES <= work.count; at += LANES) {
        const stored *values = work.values + at * length;
        prefetch_span(values, (longest > SHORT_RUN ? length : longest) * LOAD_BYTES, work.ahead);
        const vector results = is_packed ? reduce_packed_batch(work.rule, values, length)
                                         : reduce_any_batch(work.rule, values, length, longest);
        stored finished[LANES];
        finish_vector(work.rule, finished, results, same_counts(length));
        if (work.skips_cache)
            store_uncached(work.output + at, finished);
        else
            memcpy(work.output + at, finished, sizeof finished);
    }
}

/* As many whole batches as there are among the runs from `first` to `end`. */
static __attribute__((noinline)) void finish_batches(const row_source *rows, int length,
                                                     stored *output, int64_t first, int64_t end,
                                                     bool skips_cache) {
    const bool is_long = end - first >= UNCACHED_RUNS;
    const int64_t ahead = skips_cache && is_long ? rows->ahead.with_stores : PREFETCH_BYTES;
    const batches work = {
        rows->rule, rows->values + first * length, output + first, end - first, ahead, skips_cache};
    if (length == 1)
        finish_batches_of(1, 1, work);
    else if (length == 2)
        finish_batches_of(2, 2, work);
    else if (length == 3)
        finish_batches_of(3, 3, work);
    else if (length == 4)
        finish_batches_of(4, 4, work);
    else if (length <= SHORT_RUN)
        finish_batches_of(length, SHORT_RUN, work);
    else
        finish_batches_of(length, SHORT_EVEN_RUN, work);
}

/* A run's result is the same in any lane of any batch. So batches may overlap without changing a
 * bit: one covers the end, and one the runs before the first aligned output. */
void IN_BUILD(finish_even)(const row_source *rows, even_stretch runs, stored *output,
                           bool skips_cache) {
    const bool ends_buffer = rows->limit - rows->values < runs.count * runs.length + LANES;
    int64_t batched = ends_buffer ? runs.count - LANES : runs.count;
    if (batched < LANES)
        batched = 0;

    int64_t first = 0;
    const bool fills_lines = ((uintptr_t)output | batched * sizeof *output) % CACHE_LINE_BYTES == 0;
    skips_cache &= fills_lines || batched >= UNCACHED_RUNS;
    if (skips_cache && !fills_lines) {
        first = (int64_t)(-(uintptr_t)output % LOAD_BYTES / sizeof *output);
        finish_batches(rows, runs.length, output, 0, LANES, false);
    }
    finish_batches(rows, runs.length, output, first, batched, skips_cache);
    if ((batched - first) % LANES != 0)
        finish_batches(rows, runs.length, output, batched - LANES, batched, false);

    for (int64_t run = batched; run < runs.count; run++) {
        partial result = identity();
        for (int i = 0; i < runs.length; i++)
            result = combine(result, lift(rows->rule, rows->values[run * runs.length + i]));
        output[run] = finish(rows->rule, result, runs.length);
    }
}
