/* Unsorted in the CPU shape. A work-item owns one block of segments in one table, and passes over
 * the rows of the others. With no atomics, every run gives the same bits. */
#ifndef GPU_SHAPE

enum {
    /* No core can guess which row of the table comes next, so it is told this many rows ahead. */
    WIDE_ROWS_AHEAD = 16,
    SINGLE_VALUES_AHEAD = 64,
    /* It follows a long row by itself, and needs no telling for single values in a small table. */
    PREFETCHED_ROW_BYTES = 512,
    CACHED_TABLE_BYTES = 256 << 10,
    LINE_BYTES = 64,
};

static void prefetch_row(global const void *row, long bytes) {
    for (long byte = 0; byte < min(bytes, (long)PREFETCHED_ROW_BYTES); byte += LINE_BYTES)
        prefetch_at(row, byte);
}

static void scatter_row(const reduction_rule *rule, global partial *to, global const stored *from,
                        long width) {
    long column = 0;
    for (; column + VECTOR_SIZE <= width; column += VECTOR_SIZE) {
        const vector values = lift_vector(rule, vload8(0, from + column));
        vstore8(combine_vectors(vload8(0, to + column), values), 0, to + column);
    }
    for (int i = 0; i < (width & (VECTOR_SIZE - 1)); i++)
        to[column + i] = combine(to[column + i], lift(rule, from[column + i]));
}

/* The segments that a work-item owns, and their rows of its table. */
typedef struct {
    ulong first, count;
    global partial *table;
} share;

/* This and scatter_rows() return whether the ids were valid. */
static inline bool scatter_values(const task *t, share own, bool looks_ahead) {
    global const long *segment_ids = t->indices;
    global const stored *values = t->values;
    const reduction_rule rule = t->rule;
    bool valid = true;
    for (long row = part_begin(t), end = part_end(t); row < end; row++) {
        if (looks_ahead) {
            const ulong coming = segment_ids[min(row + SINGLE_VALUES_AHEAD, end - 1)] - own.first;
            prefetch_at(own.table + min(coming, own.count - 1), 0);
        }
        const ulong segment = segment_ids[row] - own.first;
        if (__builtin_expect(segment < own.count, 1))
            own.table[segment] = combine(own.table[segment], lift(&rule, values[row]));
        else
            valid &= segment_ids[row] < t->job.segment_count;
    }
    return valid;
}

static bool scatter_rows(const task *t, share own) {
    global const long *segment_ids = t->indices;
    global const stored *values = t->values;
    const reduction_rule rule = t->rule;
    const long width = t->job.width;
    bool valid = true;
    for (long row = part_begin(t), end = part_end(t); row < end; row++) {
        const ulong segment = segment_ids[row] - own.first;
        if (segment < own.count)
            scatter_row(&rule, own.table + segment * width, values + row * width, width);
        else
            valid &= segment_ids[row] < t->job.segment_count;

        const long coming_row = min(row + WIDE_ROWS_AHEAD, end - 1);
        const ulong coming = segment_ids[coming_row] - own.first;
        if (coming < own.count) {
            prefetch_row(own.table + coming * width, width * sizeof(partial));
            prefetch_row(values + coming_row * width, width * sizeof(stored));
        }
    }
    return valid;
}

/* A pass of its own, so that a plain sum pays nothing for it. */
static void count_rows(const task *t, share own) {
    global long *tally = tally_at(t, t->part);
    for (long row = part_begin(t), end = part_end(t); row < end; row++)
        if (t->indices[row] - own.first < own.count)
            tally[t->indices[row]]++;
}

COMPILED_ONCE void scatter_block(const task *restrict t) {
    const long first = t->block * t->job.block_size, width = t->job.width;
    const share own = {first, min(t->job.block_size, t->job.segment_count - first),
                       table_at(t, t->part) + first * width};
    for (ulong i = 0; i < own.count * width; i++)
        own.table[i] = identity();

    /* `looks_ahead` is a constant in each call, so that neither loop has to test it. */
    if (width > 1)
        report_validity(t, scatter_rows(t, own));
    else if (own.count * sizeof(partial) > CACHED_TABLE_BYTES)
        report_validity(t, scatter_values(t, own, true));
    else
        report_validity(t, scatter_values(t, own, false));
    if (t->job.tally_count > 0)
        count_rows(t, own);
}

KERNEL void scatter(PARAMETERS) {
    const task t = task_of(ARGUMENTS);
    scatter_block(&t);
}

#endif
