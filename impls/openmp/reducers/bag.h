/* A bag is a ragged segment (ragged.c) whose rows are looked up through `gather`. The merge path
 * cuts its terms as it would cut rows, so one giant bag is shared among the threads too.
 *
 * The rows lie anywhere, so the time goes on waiting for them. Each step prefetches the row of a
 * later term, across the ends of bags. */
#ifndef OPENMP_BAG_H
#define OPENMP_BAG_H

#include "registers.h"

/* Popular rows stay in the caches however large the table is, and they show as repeats. */
static bool rows_repeat(segsum_indices gather, int64_t count) {
    int64_t latest[2 * REPEAT_SAMPLE_TERMS] = {0};
    int repeats = 0;
    for (int64_t term = 0; term < smaller(count, REPEAT_SAMPLE_TERMS); term++) {
        const int64_t row = segsum_index_at(gather, term);
        int64_t *slot = &latest[row & (2 * REPEAT_SAMPLE_TERMS - 1)];
        repeats += *slot == row;
        *slot = row;
    }
    return repeats >= REPEAT_SAMPLE_HITS;
}

static term_source gathered_terms(const segsum_call *call, const row_source *table, int64_t first,
                                  bool *is_valid) {
    const segsum_indices gather = indices_from(segsum_indices_in(call, call->gather), first);
    const int64_t term_count = call->gather_count - first;
    const int64_t row_bytes = table->width * SEGSUM_VALUE_SIZE;
    const int64_t strip_bytes = smaller(table->columns, STRIP_WIDTH) * SEGSUM_VALUE_SIZE;
    return (term_source){
        .rows = *table,
        .gather = gather,
        .weights = call->weights->bytes ? (stored *)segsum_address(call->weights) + first : NULL,
        .term_count = term_count,
        .table_rows = call->row_count,
        .terms_ahead = smaller(GATHER_PREFETCH_BYTES / strip_bytes, GATHER_PREFETCH_ROWS),
        .rows_are_far =
            call->values->bytes > UNCACHED_INPUT_BYTES && !rows_repeat(gather, term_count),
        .rows_are_whole_lines = ((uintptr_t)table->values | row_bytes) % CACHE_LINE_BYTES == 0,
        .is_valid = is_valid,
    };
}

ALWAYS_INLINE void reduce_gathered(segsum_indices gather, term_source from, short_segments bags,
                                   partial *results) {
    from.gather = gather;
    reduce_in_registers(&from, true, bags, results);
}

static __attribute__((noinline)) void reduce_short_bags(const term_source *from,
                                                        short_segments bags, partial *results) {
    WITH_CONSTANT_INDEX_DTYPE(reduce_gathered, from->gather, *from, bags, results);
}

/* Halving adds only the logarithm of the count to a block's error. */
static __attribute__((noinline)) void reduce_long_bag(const term_source *from, int32_t start,
                                                      int32_t length, partial *result) {
    if (length <= BLOCK_ADDITIONS) {
        reduce_short_bags(from, (short_segments){&start, &length, 1}, result);
        return;
    }
    partial second[WIDE_ROW_BYTES / SEGSUM_VALUE_SIZE];
    reduce_long_bag(from, start, length / 2, result);
    reduce_long_bag(from, start + length / 2, length - length / 2, second);
    combine_rows(result, second, from->rows.columns);
}

/* The tile starts at term `first_term`. Returns false for an index outside the table. */
static inline bool reduce_bags(const segsum_call *call, const row_source *table, int64_t first_term,
                               const tile *bags, partial *results) {
    /* Row 0 stands in for a bad index, so there has to be one. */
    bool is_valid = call->row_count > 0 || call->gather_count == 0;
    const term_source from = gathered_terms(call, table, first_term, &is_valid);
    for (int i = 0; is_valid && i < bags->count;) {
        const short_segments next = short_segments_at(bags, i, INT64_MAX);
        if (next.count > 0)
            reduce_short_bags(&from, next, results + i * table->columns);
        else
            reduce_long_bag(&from, bags->starts[i], bags->lengths[i], results + i * table->columns);
        i += (int)larger(next.count, 1);
    }
    return is_valid;
}

#endif
