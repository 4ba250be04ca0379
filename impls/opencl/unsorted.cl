/* Any row may go to any segment. Where it is affordable, each part of the rows adds into a table of
 * its own, and the host then sums the tables with the axis kernel. With an output_stride of 0 all
 * parts share one table, the output. Either way the sums are plain: any order, not bounded. */

static long part_end(const task *t) {
    return min((t->part + 1) * t->job.part_size, t->job.row_count);
}

static global value *table_of(const task *t) {
    return t->output + t->part * t->job.output_stride;
}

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

static void prefetch_row(global const value *row, long width) {
    const long bytes = min(width * VALUE_SIZE, (long)PREFETCHED_ROW_BYTES);
    for (long byte = 0; byte < bytes; byte += LINE_BYTES)
        prefetch_at(row, byte);
}

static void add_row(global value *to, global const value *from, long width) {
    long column = 0;
    for (; column + VECTOR_SIZE <= width; column += VECTOR_SIZE)
        vstore8(vload8(0, to + column) + vload8(0, from + column), 0, to + column);
    for (; column < width; column++)
        to[column] += from[column];
}

/* A work-item owns one block of segments in one table, and passes over the rows of the others. With
 * no atomics, every run gives the same bits. */
KERNEL void scatter(PARAMETERS) {
    const task t = task_of(ARGUMENTS);
    const long width = t.job.width;
    const ulong first = t.block * t.job.block_size;
    const ulong count = min(t.job.block_size, t.job.segment_count - (long)first);
    global value *table = table_of(&t) + first * width;
    for (ulong i = 0; i < count * width; i++)
        table[i] = 0;

    const bool looks_ahead = width > 1 || count * VALUE_SIZE > CACHED_TABLE_BYTES;
    const long ahead = width > 1 ? WIDE_ROWS_AHEAD : SINGLE_VALUES_AHEAD;
    bool valid = true;
    for (long row = t.part * t.job.part_size, end = part_end(&t); row < end; row++) {
        const ulong segment = t.indices[row] - first;
        if (segment >= count) {
            valid &= t.indices[row] < t.job.segment_count;
        } else if (width == 1) {
            table[segment] += t.values[row];
        } else {
            add_row(table + segment * width, t.values + row * width, width);
        }
        if (!looks_ahead || row + ahead >= end || t.indices[row + ahead] - first >= count)
            continue;
        const long coming = t.indices[row + ahead] - first;
        if (width == 1) {
            prefetch_at(table + coming, 0);
        } else {
            prefetch_row(table + coming * width, width);
            prefetch_row(t.values + (row + ahead) * width, width);
        }
    }
    report_validity(&t, valid);
}

#elif VALUE_SIZE == 4 || defined(HAS_64_BIT_ATOMICS)

#if VALUE_SIZE == 4
#define BITS uint
#define ATOMIC(operation) atomic_##operation
#else
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#define BITS ulong
#define ATOMIC(operation) atom_##operation
#endif

/* OpenCL C 1.2 has no atomic addition of floats, and no pointer that serves two address spaces. The
 * first guess stands in for a plain read, which would race. */
#if VALUE_IS_FLOAT
#define ATOMIC_ADD(space, to, term)                                                                \
    for (BITS seen = 0, guess = 1; seen != guess;) {                                               \
        guess = seen;                                                                              \
        const value next = JOIN(as_, VALUE)(guess) + (term);                                       \
        seen = ATOMIC(cmpxchg)((volatile space BITS *)(to), guess, JOIN(as_, BITS)(next));         \
    }
#else
#define ATOMIC_ADD(space, to, term) ATOMIC(add)((to), (term))
#endif

/* `replica` is this work-item's column of the part's own table, if it has one. */
static void deposit(const task *t, local value *replica, long segment, value sum) {
    if (segment < 0)
        return;
    if (t->job.output_stride > 0) {
        ATOMIC_ADD(local, replica + segment * t->lane_count, sum);
    } else {
        ATOMIC_ADD(global, t->output + segment * t->job.width + first_column(t), sum);
    }
}

/* A run of one id costs one atomic, so a segment that takes most rows is not fought over. */
static void scatter_column(const task *t, local value *replica) {
    long open = -1;
    value sum = 0;
    bool valid = true;
    for (long row = t->part * t->job.part_size + t->rank; row < part_end(t); row += t->rank_count) {
        const long segment = t->indices[row];
        valid &= segment < t->job.segment_count;
        if (valid && segment != open) {
            deposit(t, replica, open, sum);
            open = segment;
            sum = 0;
        }
        sum += t->values[row * t->job.width + first_column(t)];
    }
    deposit(t, replica, open, sum);
    report_validity(t, valid);
}

/* For an output that the host has zeroed. */
KERNEL void scatter(PARAMETERS) {
    const task t = task_of(ARGUMENTS);
    if (first_column(&t) < t.job.width)
        scatter_column(&t, 0);
}

/* For tables that fit local memory. It holds as many replicas as fit, to spread the contention. */
KERNEL void scatter_locally(PARAMETERS) {
    local value replicas[GROUP_SIZE * ITEM_STEPS];
    const task t = task_of(ARGUMENTS);
    const int size = t.job.segment_count * t.lane_count;
    const int replica_count = min(GROUP_SIZE * ITEM_STEPS / size, t.rank_count);
    for (int i = get_local_id(0); i < replica_count * size; i += GROUP_SIZE)
        replicas[i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    const bool has_work = first_column(&t) < t.job.width;
    if (has_work)
        scatter_column(&t, replicas + t.rank % replica_count * size + t.lane);
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int segment = t.rank; has_work && segment < t.job.segment_count; segment += t.rank_count) {
        value sum = 0;
        for (int replica = 0; replica < replica_count; replica++)
            sum += replicas[replica * size + segment * t.lane_count + t.lane];
        table_of(&t)[segment * t.job.width + first_column(&t)] = sum;
    }
}

#endif
