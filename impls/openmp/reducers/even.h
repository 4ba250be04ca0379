/* Short runs of scalars that all have one length, as a short last axis has. They cost so little
 * that tiles would be most of the work, so they go straight to the output: a batch of LANES runs
 * makes one vector of it. */
#ifndef OPENMP_EVEN_H
#define OPENMP_EVEN_H

#include "rows.h"
#include "vectors/lanes.h"
#include "x86/uncached.h"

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

/* A run is some whole vectors and a masked one. This loads less than a vector past the last. */
ALWAYS_INLINE vector reduce_masked_batch(reduction_rule rule, const stored *values, int64_t length,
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

typedef struct {
    reduction_rule rule;
    const stored *values;
    stored *output;
    int64_t count; /* of runs: a multiple of LANES */
    int64_t ahead;
    bool skips_cache;
} batch_list;

/* `longest` is a constant. The length is at most that, and more than half of it. */
ALWAYS_INLINE void finish_batches_of(int length, int longest, batch_list batches) {
    const bool is_packed = longest <= 4 && longest != 3;
    for (int64_t at = 0; at < batches.count; at += LANES) {
        const stored *values = batches.values + at * length;
        prefetch_span(values, (longest > SHORT_RUN ? length : longest) * LOAD_BYTES, batches.ahead);
        const vector results = is_packed
                                   ? reduce_packed_batch(batches.rule, values, length)
                                   : reduce_masked_batch(batches.rule, values, length, longest);
        stored finished[LANES];
        finish_vector(batches.rule, finished, results, same_counts(length));
        if (batches.skips_cache)
            store_uncached(batches.output + at, finished, sizeof finished);
        else
            memcpy(batches.output + at, finished, sizeof finished);
    }
}

static __attribute__((noinline)) void finish_batches(int length, batch_list batches) {
    if (length == 1)
        finish_batches_of(1, 1, batches);
    else if (length == 2)
        finish_batches_of(2, 2, batches);
    else if (length == 3)
        finish_batches_of(3, 3, batches);
    else if (length == 4)
        finish_batches_of(4, 4, batches);
    else if (length <= SHORT_RUN)
        finish_batches_of(length, SHORT_RUN, batches);
    else
        finish_batches_of(length, MAX_EVEN_LENGTH, batches);
}

/* Finishes whole batches of the stretch at `at`, and returns how many runs are done. */
static int64_t finish_even(const segsum_call *call, const row_source *rows, segsum_cut at,
                           even_stretch runs) {
    const stored *values = rows->values + at.row;
    const bool ends_buffer = rows->limit - values < runs.count * runs.length + LANES;
    stored *output = (stored *)segsum_address(call->output) + at.segment;
    batch_list batches = {rows->rule, values, output, (runs.count - ends_buffer * LANES) & -LANES,
                          PREFETCH_BYTES};
    if (batches.count <= 0)
        return 0;
    int64_t finished = batches.count;
    if (has_uncached_output(call)) {
        /* Lines go past the cache whole, so a first stretch only reaches the start of one. */
        const int64_t past_line = at.segment % LINE_WIDTH;
        if (past_line > 0) {
            batches.count = smaller(batches.count, LINE_WIDTH);
            finished = smaller(batches.count, LINE_WIDTH - past_line);
        }
        batches.skips_cache = past_line == 0 && (uintptr_t)output % UNCACHED_ALIGNMENT == 0;
        if (runs.count > TILE_SEGMENTS)
            batches.ahead = rows->ahead.with_stores;
    }
    finish_batches(runs.length, batches);
    return finished;
}

#endif
