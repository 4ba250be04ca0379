/* Short segments, whose partials stay in registers: a strip of a few vectors at a time. The rows
 * are consecutive, or a bag looks them up. A segment holds enough work to hide the mispredicted
 * exit of its loop. */
#ifndef OPENMP_REGISTERS_H
#define OPENMP_REGISTERS_H

#include "indices.h"
#include "rows.h"

enum { STRIP_VECTORS = 8, STRIP_WIDTH = STRIP_VECTORS * LANES };

/* Which row each term stands for. */
typedef struct {
    row_source rows;
    /* The rest is a bag's. */
    segsum_indices gather;
    const stored *weights; /* or NULL */
    int64_t term_count;    /* from here to the end of the call's */
    int64_t table_rows, terms_ahead;
    bool rows_are_far, rows_are_whole_lines;
    bool *is_valid; /* cleared by an index outside the table */
} term_source;

/* Consecutive segments, each of at most BLOCK_ADDITIONS terms. */
typedef struct {
    const int32_t *starts, *lengths;
    int count;
} short_segments;

/* Those from `first` up to the next one that is long, or that ends after row `last_end`. */
static inline short_segments short_segments_at(const tile *segments, int first, int64_t last_end) {
    int end = first;
    while (end < segments->count && segments->lengths[end] <= BLOCK_ADDITIONS &&
           (int64_t)segments->starts[end] + segments->lengths[end] <= last_end)
        end++;
    return (short_segments){segments->starts + first, segments->lengths + first, end - first};
}

/* Looks a term's row up, and prefetches `bytes` of a later term's. That index may be anything. */
ALWAYS_INLINE const stored *gathered_row(const term_source *from, int64_t term, int64_t bytes) {
    const uint64_t row_bytes = (uint64_t)from->rows.width * SEGSUM_VALUE_SIZE;
    const uint64_t later = (uint64_t)segsum_index_at(from->gather, term + from->terms_ahead);
    const void *later_row = beyond(from->rows.values, (int64_t)(later * row_bytes));
    prefetch_row(later_row, 0, bytes, from->rows_are_far);
    if (bytes > SEGSUM_VALUE_SIZE && !from->rows_are_whole_lines) /* It may end in one more line. */
        prefetch_row(later_row, bytes - 1, 1, from->rows_are_far);

    uint64_t index = (uint64_t)read_index(from->gather, term);
    if (__builtin_expect(index >= (uint64_t)from->table_rows, 0)) {
        *from->is_valid = false;
        index = 0;
    }
    return beyond(from->rows.values, (int64_t)(index * row_bytes));
}

ALWAYS_INLINE const stored *row_of(const term_source *from, bool is_bag, int64_t term,
                                   int64_t columns) {
    if (is_bag)
        return gathered_row(from, term, columns * SEGSUM_VALUE_SIZE);
    const stored *row = from->rows.values + term * from->rows.width;
    prefetch_span(row, columns * SEGSUM_VALUE_SIZE, from->rows.ahead.reading);
    return row;
}

/* Weights go with a bag's sum only. */
ALWAYS_INLINE bool has_weights(const term_source *from, bool is_bag) {
    return is_bag && SUM_ROUNDS && from->weights;
}

static inline partial weight_of(const term_source *from, int64_t term) {
    return (partial)SEGSUM_WIDEN(from->weights[term]);
}

/* Rows of one value, in a bag: a sparse matrix times a vector. */
ALWAYS_INLINE void reduce_scalar_terms(const term_source *from, range terms, partial *result) {
    partial total = identity();
    for (int64_t term = terms.begin; term < terms.end; term++) {
        const partial value = lift(from->rows.rule, *row_of(from, true, term, 1));
        total = combine(total, has_weights(from, true) ? weight_of(from, term) * value : value);
    }
    *result = total;
}

static __attribute__((noinline, cold)) vector lift_last_row(reduction_rule rule, const stored *row,
                                                            int64_t columns) {
    stored padded[LANES] = {0};
    memcpy(padded, row, (size_t)columns * sizeof *row);
    return lift_vector(rule, padded);
}

/* Rows of less than a vector. The surplus lanes land where the next result overwrites them. */
ALWAYS_INLINE void reduce_narrow_terms(const term_source *from, bool is_bag, range terms,
                                       partial *result) {
    const row_source *rows = &from->rows;
    vector total = identity_vector();
    for (int64_t term = terms.begin; term < terms.end; term++) {
        const stored *row = row_of(from, is_bag, term, LANES);
        const vector values = !is_bag || __builtin_expect(rows->limit - row >= LANES, 1)
                                  ? lift_vector(rows->rule, row)
                                  : lift_last_row(rows->rule, row, rows->columns);
        total = combine_vectors(total, has_weights(from, is_bag) ? weight_of(from, term) * values
                                                                 : values);
    }
    store(result, total);
}

/* Half of a strip's vectors start at its left edge and half end at its right edge. They may overlap
 * in the middle, and so none passes the row's end. */
#define STRIP_VECTOR(v, count, left, right)                                                        \
    (2 * (v) < (count) ? (left) + (v)*LANES : (right) - ((count) - (v)) * LANES)

ALWAYS_INLINE void reduce_strip_terms(const term_source *from, bool is_bag, int vector_count,
                                      range terms, int64_t columns, partial *result) {
    vector totals[STRIP_VECTORS];
    UNROLLED
    for (int v = 0; v < vector_count; v++)
        totals[v] = identity_vector();
    for (int64_t term = terms.begin; term < terms.end; term++) {
        const stored *left = row_of(from, is_bag, term, vector_count * LANES),
                     *right = left + columns;
        if (has_weights(from, is_bag)) {
            const partial weight = weight_of(from, term);
            UNROLLED
            for (int v = 0; v < vector_count; v++)
                totals[v] += weight * lift_vector(from->rows.rule,
                                                  STRIP_VECTOR(v, vector_count, left, right));
        } else {
            UNROLLED
            for (int v = 0; v < vector_count; v++)
                totals[v] = combine_vectors(
                    totals[v],
                    lift_vector(from->rows.rule, STRIP_VECTOR(v, vector_count, left, right)));
        }
    }
    UNROLLED
    for (int v = 0; v < vector_count; v++)
        store(STRIP_VECTOR(v, vector_count, result, result + columns), totals[v]);
}

/* One strip of every segment. `from` is a copy, which no result can overwrite, so it stays in
 * registers too. A `vector_count` of 0 stands for less than one. */
ALWAYS_INLINE void reduce_strip(term_source from, bool is_bag, int vector_count,
                                short_segments segments, range columns, partial *results) {
    from.rows.values += columns.begin;
    from.rows.rule.is_min &= !is_bag; /* so that the compiler knows that a bag is never a min */
    results += columns.begin;
    for (int i = 0; i < segments.count; i++, results += from.rows.columns) {
        const range terms = {segments.starts[i], (int64_t)segments.starts[i] + segments.lengths[i]};
        from.terms_ahead = smaller(from.terms_ahead, from.term_count - terms.end);
        if (vector_count > 0)
            reduce_strip_terms(&from, is_bag, vector_count, terms, columns.end - columns.begin,
                               results);
        else if (is_bag && from.rows.columns == 1)
            reduce_scalar_terms(&from, terms, results);
        else
            reduce_narrow_terms(&from, is_bag, terms, results);
    }
}

/* `is_bag` is a constant. */
ALWAYS_INLINE void reduce_in_registers(const term_source *from, bool is_bag,
                                       short_segments segments, partial *results) {
    const int64_t width = from->rows.columns;
    if (TAKES_NARROW_ROWS && width < LANES) {
        reduce_strip(*from, is_bag, 0, segments, (range){0, width}, results);
        return;
    }
    for (int64_t next = 0; next < width; next += STRIP_WIDTH) {
        const range strip = {smaller(next, width - LANES), smaller(next + STRIP_WIDTH, width)};
        const int64_t columns = strip.end - strip.begin;
        if (columns > 4 * LANES)
            reduce_strip(*from, is_bag, STRIP_VECTORS, segments, strip, results);
        else if (columns > 2 * LANES)
            reduce_strip(*from, is_bag, 4, segments, strip, results);
        else if (columns > LANES)
            reduce_strip(*from, is_bag, 2, segments, strip, results);
        else
            reduce_strip(*from, is_bag, 1, segments, strip, results);
    }
}

#endif
