/* A bag is a ragged segment (ragged.c) whose rows are looked up through `gather`. The merge path
 * cuts its terms as it would cut rows, so one giant bag is shared among the threads too.
 *
 * The rows lie anywhere, so the time goes on waiting for them. Each step prefetches the row of a
 * later term, across the ends of bags. Each index is checked just before it is followed. */
#include "reducers.h"
#include "row.h"

#if SEGSUM_VALUE_IS_FLOAT

enum { MAX_WIDTH = WIDE_ROW_BYTES / SEGSUM_VALUE_SIZE, STRIP_WIDTH = MAX_ROW_VECTORS * LANES };

typedef struct {
    row_source table;
    bag_terms terms;
    int64_t terms_ahead;
} gathering;

/* Consecutive terms of one bag. */
typedef struct {
    int64_t begin, end;
} term_range;

static inline bool is_in_table(const gathering *from, int64_t term) {
    return (uint64_t)from->terms.gather[term] < (uint64_t)from->terms.table_rows;
}

static inline const stored *row_of(const gathering *from, int64_t term) {
    return from->table.values + from->terms.gather[term] * from->table.width;
}

/* The later index is unchecked, and may be anything. A row may end in one more line than its size
 * needs. */
ALWAYS_INLINE void prefetch_later_row(const gathering *from, int64_t term, int64_t left,
                                      int64_t columns) {
    const int64_t later = smaller(term + from->terms_ahead, from->terms.count - 1);
    const uint64_t offset =
        (uint64_t)from->terms.gather[later] * (uint64_t)from->table.width * sizeof(stored);
    const stored *strip = from->table.values + left;
    for (int64_t column = 0; column < columns; column += LINE_WIDTH)
        prefetch(strip + column, (int64_t)offset);
    if (columns > 1)
        prefetch(strip + columns - 1, (int64_t)offset);
}

/* Weights go with a sum only. */
ALWAYS_INLINE bool has_weights(const gathering *from) {
#ifdef SEGSUM_TEMPLATE_MAX
    (void)from;
    return false;
#else
    return from->terms.weights;
#endif
}

static inline partial weight_of(const gathering *from, int64_t term) {
    return SEGSUM_WIDEN(from->terms.weights[term]);
}

/* A bag is never a min, so its values need no flip. */
static const reduction_rule unflipped = {0};

/* Rows of one value: a sparse matrix times a vector. */
ALWAYS_INLINE bool gather_scalars(const gathering *from, term_range range, partial *result) {
    partial total = identity();
    for (int64_t term = range.begin; term < range.end; term++) {
        prefetch_later_row(from, term, 0, 1);
        if (!is_in_table(from, term))
            return false;
        const partial value = lift(unflipped, *row_of(from, term));
        total = combine(total, has_weights(from) ? weight_of(from, term) * value : value);
    }
    *result = total;
    return true;
}

static __attribute__((noinline)) vector lift_table_end(const stored *row, int64_t columns) {
    stored padded[LANES] = {0};
    memcpy(padded, row, (size_t)columns * sizeof *row);
    return lift_vector(unflipped, padded);
}

/* Rows of less than a vector. The surplus lanes land where the next result overwrites them. */
ALWAYS_INLINE bool gather_narrow_rows(const gathering *from, term_range range, partial *result) {
    vector total = identity_vector();
    for (int64_t term = range.begin; term < range.end; term++) {
        prefetch_later_row(from, term, 0, LANES);
        if (!is_in_table(from, term))
            return false;
        const stored *row = row_of(from, term);
        const vector values = __builtin_expect(from->table.limit - row >= LANES, 1)
                                  ? lift_vector(unflipped, row)
                                  : lift_table_end(row, from->table.columns);
        total = combine_vectors(total, has_weights(from) ? weight_of(from, term) * values : values);
    }
    store(result, total);
    return true;
}

/* The `columns` from `left`, in registers. Half of the vectors start at the strip's left edge and
 * half end at its right edge. They may overlap in the middle, and so nothing overshoots. */
ALWAYS_INLINE bool gather_strip(int vector_count, const gathering *from, term_range range,
                                int64_t left, int64_t columns, partial *result) {
    const int64_t overlap = vector_count * LANES - columns;
    int64_t starts[MAX_ROW_VECTORS];
    vector totals[MAX_ROW_VECTORS];
    UNROLLED
    for (int v = 0; v < vector_count; v++) {
        starts[v] = left + v * LANES - (2 * v >= vector_count ? overlap : 0);
        totals[v] = identity_vector();
    }
    for (int64_t term = range.begin; term < range.end; term++) {
        prefetch_later_row(from, term, left, vector_count * LANES);
        if (!is_in_table(from, term))
            return false;
        const stored *row = row_of(from, term);
        if (has_weights(from)) {
            const partial weight = weight_of(from, term);
            UNROLLED
            for (int v = 0; v < vector_count; v++)
                totals[v] += weight * lift_vector(unflipped, row + starts[v]);
        } else {
            UNROLLED
            for (int v = 0; v < vector_count; v++)
                totals[v] = combine_vectors(totals[v], lift_vector(unflipped, row + starts[v]));
        }
    }
    UNROLLED
    for (int v = 0; v < vector_count; v++)
        store(result + starts[v], totals[v]);
    return true;
}

/* Up to BLOCK_ADDITIONS terms. */
static bool gather_block(const gathering *from, term_range range, partial *result) {
    const int64_t width = from->table.columns;
    if (IS_SHORT_TIER && width == 1)
        return gather_scalars(from, range, result);
    if (IS_SHORT_TIER && width < LANES)
        return gather_narrow_rows(from, range, result);

    bool valid = true;
    for (int64_t next = 0; valid && next < width; next += STRIP_WIDTH) {
        const int64_t left = smaller(next, width - LANES);
        const int64_t columns = smaller(width - left, STRIP_WIDTH);
        if (columns > 4 * LANES)
            valid = gather_strip(MAX_ROW_VECTORS, from, range, left, columns, result);
        else if (columns > 2 * LANES)
            valid = gather_strip(4, from, range, left, columns, result);
        else
            valid = gather_strip(2, from, range, left, columns, result);
    }
    return valid;
}

/* Halving adds only the logarithm of the count to a block's error. */
static __attribute__((noinline)) bool gather_by_halves(const gathering *from, term_range range,
                                                       partial *result) {
    if (range.end - range.begin <= BLOCK_ADDITIONS)
        return gather_block(from, range, result);
    const int64_t middle = range.begin + (range.end - range.begin) / 2;
    partial second[MAX_WIDTH];
    if (!gather_by_halves(from, (term_range){range.begin, middle}, result) ||
        !gather_by_halves(from, (term_range){middle, range.end}, second))
        return false;
    combine_rows(result, second, from->table.columns);
    return true;
}

bool IN_BUILD(reduce_bags)(const row_source *rows, const bag_terms *terms, const tile *bags,
                           partial *results) {
    const int64_t ahead = GATHER_PREFETCH_BYTES / (rows->columns * SEGSUM_VALUE_SIZE);
    const gathering from = {*rows, *terms,
                            larger(GATHER_PREFETCH_LEAST, smaller(ahead, GATHER_PREFETCH_MOST))};
    for (int i = 0; i < bags->count; i++, results += rows->columns) {
        const term_range range = {bags->starts[i], bags->starts[i] + bags->lengths[i]};
        const bool is_block = bags->lengths[i] <= BLOCK_ADDITIONS;
        if (!(is_block ? gather_block : gather_by_halves)(&from, range, results))
            return false;
    }
    return true;
}

#endif
