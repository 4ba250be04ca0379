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

/* Adds scalars for as long as their ids are owned, which is usually to the end. */
static int64_t add_owned_scalars(const segsum_call *call, range rows, range owned,
                                 segsum_value *sums) {
    const segsum_value *values = segsum_address(call->values);
    const int64_t *ids = segsum_address(call->indices);
    int64_t row = rows.begin;
#pragma GCC unroll 4
    for (; row < rows.end; row++) {
        if (!contains(owned, ids[row]))
            break;
        sums[ids[row]] += values[row];
    }
    return row;
}

/* Picks out the owned rows without a branch, which would mispredict, and then adds them. */
static bool add_tile(const segsum_call *call, range rows, range owned, segsum_value *sums) {
    const int64_t width = call->width, segment_count = call->segment_count;
    const segsum_value *values = segsum_address(call->values);
    const int64_t *ids = segsum_address(call->indices);

    int64_t picked[TILE_ROWS], count = 0, highest = 0;
    for (int64_t row = rows.begin; row < rows.end; row++) {
        picked[count] = row;
        count += contains(owned, ids[row]);
        highest = larger(highest, ids[row]);
    }
    if (width == 1) {
        for (int64_t i = 0; i < count; i++)
            sums[ids[picked[i]]] += values[picked[i]];
        return highest < segment_count;
    }
    const int64_t prefetched = smaller(width * SEGSUM_VALUE_SIZE, STREAM_PREFETCH_BYTES);
    for (int64_t i = 0; i < count; i++) {
        const int64_t ahead = picked[smaller(i + TARGET_PREFETCH_ROWS, count - 1)];
        for (int64_t byte = 0; byte < prefetched; byte += CACHE_LINE_BYTES) {
            prefetch(sums + ids[ahead] * width, byte);
            prefetch(values + ahead * width, byte);
        }
        add_row(sums + ids[picked[i]] * width, values + picked[i] * width, width);
    }
    return highest < segment_count;
}

static bool scatter_task(const void *context, int64_t index) {
    const job *work = context;
    const segsum_call *call = work->call;
    const int64_t owner_count = work->partition.owner_count, copy = index / owner_count;
    const range owned = share_of(call->segment_count, index % owner_count, owner_count);
    range rows = share_of(call->row_count, copy, work->partition.copy_count);
    segsum_value *sums = copy_at(work, copy);

    memset(sums + owned.begin * call->width, 0,
           (size_t)((owned.end - owned.begin) * call->width) * sizeof *sums);
    while (rows.begin < rows.end) {
        if (call->width == 1)
            rows.begin = add_owned_scalars(call, rows, owned, sums);
        const range next = {rows.begin, smaller(rows.begin + TILE_ROWS, rows.end)};
        if (!add_tile(call, next, owned, sums))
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
