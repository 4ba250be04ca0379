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

COMPILED_ONCE void scatter_block(const task *restrict t) {
    const long width = t->job.width;
    const ulong first = t->block * t->job.block_size;
    const ulong count = min(t->job.block_size, t->job.segment_count - (long)first);
    global partial *table = table_at(t, t->part) + first * width;
    global long *tally = t->job.tally_count > 0 ? tally_at(t, t->part) + first : 0;
    for (ulong i = 0; i < count * width; i++)
        table[i] = identity();

    const bool looks_ahead = width > 1 || count * sizeof(partial) > CACHED_TABLE_BYTES;
    const long ahead = width > 1 ? WIDE_ROWS_AHEAD : SINGLE_VALUES_AHEAD;
    bool valid = true;
    for (long row = t->part * t->job.part_size, end = part_end(t); row < end; row++) {
        const ulong segment = t->indices[row] - first;
        if (segment >= count) {
            valid &= t->indices[row] < t->job.segment_count;
        } else {
            if (tally)
                tally[segment]++;
            if (width == 1)
                table[segment] = combine(table[segment], lift(&t->rule, t->values[row]));
            else
                scatter_row(&t->rule, table + segment * width, t->values + row * width, width);
        }
        if (!looks_ahead || row + ahead >= end || t->indices[row + ahead] - first >= count)
            continue;
        const long coming = t->indices[row + ahead] - first;
        if (width == 1) {
            prefetch_at(table + coming, 0);
        } else {
            prefetch_row(table + coming * width, width * sizeof(partial));
            prefetch_row(t->values + (row + ahead) * width, width * sizeof(stored));
        }
    }
    report_validity(t, valid);
}

KERNEL void scatter(PARAMETERS) {
    const task t = task_of(ARGUMENTS);
    scatter_block(&t);
}

#endif
