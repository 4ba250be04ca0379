/* Any row may go to any segment, and atomic additions are slow. So each thread adds a range of rows
 * into a copy of the output, and the copies are summed in order. Where copies would take too much
 * memory, several threads share one: each reads all its ids, and adds the rows whose ids it owns.
 *
 * The additions are plain and in row order. The result is the same on every run, but it is accurate
 * only as any order is, and the thread count may change its last bits. */
#include "kernels.h"
#include "partition.h"
#include "tasks.h"
#include "vector.h"

typedef struct {
    const segsum_call *call;
    unsorted_partition partition;
} job;

typedef struct {
    int64_t begin, end;
} range;

static range share_of(int64_t count, int64_t index, int64_t share_count) {
    const int64_t size = divide_up(count, share_count);
    return (range){smaller(index * size, count), smaller((index + 1) * size, count)};
}

static segsum_value *copy_at(const job *work, int64_t copy) {
    if (copy == 0)
        return segsum_address(work->call->output);
    segsum_value *copies = segsum_address(work->call->workspace);
    return copies + (copy - 1) * work->partition.copy_stride;
}

static bool contains(range ids, int64_t id) {
    return (uint64_t)id - (uint64_t)ids.begin < (uint64_t)(ids.end - ids.begin);
}

static inline void add_row(segsum_value *restrict sums, const segsum_value *restrict row,
                           int64_t width) {
    int64_t column = 0;
    for (; column + LANES <= width; column += LANES)
        store(sums + column, load(sums + column) + load(row + column));
    for (int i = 0; i < LANES - 1 && column + i < width; i++)
        sums[column + i] += row[column + i];
}

/* One task's view of the call. */
typedef struct {
    const segsum_value *values;
    const int64_t *ids;
    segsum_value *sums;
    int64_t width, segment_count;
    range owned;
} scatter;

/* Also prefetches the sums of `later_row`, whose id may be anything, and values `bytes_ahead`. */
ALWAYS_INLINE void scatter_row(scatter task, int64_t width, int64_t row, int64_t later_row,
                               int64_t bytes_ahead) {
    const int64_t row_bytes = width * SEGSUM_VALUE_SIZE;
    const int64_t prefetched = smaller(row_bytes, STREAM_PREFETCH_BYTES);
    const uint64_t later_offset = (uint64_t)task.ids[later_row] * (uint64_t)row_bytes;
    for (int64_t byte = 0; byte < prefetched; byte += CACHE_LINE_BYTES) {
        prefetch((const char *)task.sums + byte, (int64_t)later_offset);
        prefetch(task.values + row * width, bytes_ahead + byte);
    }
    add_row(task.sums + task.ids[row] * width, task.values + row * width, width);
}

/* These return where they stopped: at an id that is not owned, or near the end. */
static int64_t add_owned_scalars(scatter task, range rows) {
    enum { LINE_IDS = CACHE_LINE_BYTES / sizeof *task.ids };
    int64_t row = rows.begin;
    while (row + LINE_IDS <= rows.end) {
        prefetch(task.ids + row, PREFETCH_BYTES);
        prefetch(task.values + row, PREFETCH_BYTES);
#pragma GCC unroll 8
        for (int i = 0; i < LINE_IDS; i++, row++) {
            if (!contains(task.owned, task.ids[row]))
                return row;
            task.sums[task.ids[row]] += task.values[row];
        }
    }
    return row;
}

ALWAYS_INLINE int64_t add_owned_rows(scatter task, range rows, int64_t width) {
    int64_t row = rows.begin;
    for (; row + SUMS_PREFETCH_ROWS < rows.end && contains(task.owned, task.ids[row]); row++)
        scatter_row(task, width, row, row + SUMS_PREFETCH_ROWS, PREFETCH_BYTES);
    return row;
}

static int64_t add_while_owned(scatter task, range rows) {
    switch (task.width) {
    case 1:
        return add_owned_scalars(task, rows);
    case 2:
        return add_owned_rows(task, rows, 2);
    case 3:
        return add_owned_rows(task, rows, 3);
    case 4:
        return add_owned_rows(task, rows, 4);
    default:
        return add_owned_rows(task, rows, task.width);
    }
}

/* Picks out the owned rows without a branch, which would mispredict, and then adds them. */
static bool add_tile(scatter task, range rows) {
    int64_t picked[TILE_ROWS], count = 0, highest = 0;
    for (int64_t row = rows.begin; row < rows.end; row++) {
        picked[count] = row;
        count += contains(task.owned, task.ids[row]);
        highest = larger(highest, task.ids[row]);
    }
    if (task.width == 1) {
        for (int64_t i = 0; i < count; i++)
            task.sums[task.ids[picked[i]]] += task.values[picked[i]];
    } else {
        for (int64_t i = 0; i < count; i++) {
            const int64_t row = picked[i],
                          later = picked[smaller(i + PICKED_PREFETCH_ROWS, count - 1)];
            scatter_row(task, task.width, row, later,
                        (later - row) * task.width * SEGSUM_VALUE_SIZE);
        }
    }
    return highest < task.segment_count;
}

static bool scatter_task(const void *context, int64_t index) {
    const job *work = context;
    const segsum_call *call = work->call;
    const int64_t owner_count = work->partition.owner_count, copy = index / owner_count;
    const range owned = share_of(call->segment_count, index % owner_count, owner_count);
    range rows = share_of(call->row_count, copy, work->partition.copy_count);
    const scatter task = {segsum_address(call->values), segsum_address(call->indices),
                          copy_at(work, copy),          call->width,
                          call->segment_count,          owned};

    memset(task.sums + owned.begin * call->width, 0,
           (size_t)((owned.end - owned.begin) * call->width) * sizeof *task.sums);
    while (rows.begin < rows.end) {
        rows.begin = add_while_owned(task, rows);
        const range next = {rows.begin, smaller(rows.begin + TILE_ROWS, rows.end)};
        if (!add_tile(task, next))
            return false;
        rows.begin = next.end;
    }
    return true;
}

enum { STRIP_WIDTH = SLAB_BYTES / SEGSUM_VALUE_SIZE };

static bool add_copies(const void *context, int64_t strip) {
    const job *work = context;
    const int64_t left = strip * STRIP_WIDTH;
    const int64_t count = work->call->segment_count * work->call->width;
    for (int64_t copy = 1; copy < work->partition.copy_count; copy++)
        add_row(copy_at(work, 0) + left, copy_at(work, copy) + left,
                smaller(STRIP_WIDTH, count - left));
    return true;
}

segsum_status TIERED(unsorted)(const segsum_call *call, int thread_count) {
    const unsorted_partition cut = partition_unsorted(call, thread_count);
    const job work = {call, cut};
    if (!run_tasks(scatter_task, &work, cut.copy_count * cut.owner_count, thread_count))
        return SEGSUM_INVALID_INDEX;
    if (cut.copy_count > 1)
        run_tasks(add_copies, &work, divide_up(call->segment_count * call->width, STRIP_WIDTH),
                  threads_for((int64_t)cut.workspace, thread_count));
    return SEGSUM_OK;
}
