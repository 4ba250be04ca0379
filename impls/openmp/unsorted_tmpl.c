/* Any row may go to any segment, and atomic updates are slow. So each thread takes a range of rows
 * into a table of its own, and the tables are joined in order. Where tables would take too much
 * memory, several threads share one: each reads all its ids, and takes the rows whose ids it owns.
 *
 * The additions are plain. The result is the same on every run, but it is accurate only as any
 * order is, and the thread count may change its last bits. */
#include "row.h"
#include "scatter.h"
#include "tasks.h"

typedef struct {
    const segsum_call *call;
    reduction_rule rule;
    unsorted_partition partition;
} job;

static range share_of(int64_t count, int64_t index, int64_t share_count) {
    const int64_t size = divide_up(count, share_count);
    return (range){smaller(index * size, count), smaller((index + 1) * size, count)};
}

static int64_t *counts_at(const job *work, int64_t index) {
    char *workspace = segsum_address(work->call->workspace);
    const int64_t bytes = work->partition.count_bytes;
    return bytes ? (int64_t *)(workspace + index * bytes) : NULL;
}

static partial *table_at(const job *work, int64_t index) {
    const unsorted_partition *cut = &work->partition;
    if (index == 0 && cut->output_is_table)
        return segsum_address(work->call->output);
    char *tables =
        (char *)segsum_address(work->call->workspace) + cut->table_count * cut->count_bytes;
    return (partial *)(tables + (index - cut->output_is_table) * cut->table_bytes);
}

static bool fill_table(const void *context, int64_t index) {
    const job *work = context;
    const segsum_call *call = work->call;
    const int64_t owner_count = work->partition.owner_count, table = index / owner_count;
    const range rows = share_of(call->row_count, table, work->partition.table_count);
    const scatter task = {
        .rule = work->rule,
        .values = segsum_address(call->values),
        .ids = segsum_address(call->indices),
        .row_count = call->row_count,
        .width = call->width,
        .segment_count = call->segment_count,
        .table = table_at(work, table),
        .counts = counts_at(work, table),
        .table_is_far = work->partition.table_bytes > NEAR_TABLE_BYTES,
        .input_passes_by =
            is_zen3() && call->values->bytes + call->indices->bytes >= UNCACHED_INPUT_BYTES,
        .owned = share_of(call->segment_count, index % owner_count, owner_count),
    };
    const int64_t owned_count = task.owned.end - task.owned.begin;
    start_row(task.table + task.owned.begin * task.width, owned_count * task.width);
    if (task.counts)
        memset(task.counts + task.owned.begin, 0, (size_t)owned_count * sizeof *task.counts);
    if (task.width < LANES)
        return IN_SHORT_BUILD(scatter_rows)(&task, rows);
    return IN_BUILD(scatter_rows)(&task, rows);
}

enum { STRIP_WIDTH = JOINED_STRIP_BYTES / sizeof(partial) };

static int64_t count_of(const job *work, int64_t segment) {
    int64_t count = 0;
    for (int64_t table = 0; table < work->partition.table_count; table++)
        count += counts_at(work, table)[segment];
    return count;
}

/* Joins a strip of every table into the first, and finishes it. A strip may end within a row. */
static bool finish_strip(const void *context, int64_t strip) {
    const job *work = context;
    const int64_t width = work->call->width, left = strip * STRIP_WIDTH;
    const int64_t right = smaller(left + STRIP_WIDTH, work->call->segment_count * width);
    partial *results = table_at(work, 0);
    stored *output = segsum_address(work->call->output);

    for (int64_t table = 1; table < work->partition.table_count; table++)
        combine_rows(results + left, table_at(work, table) + left, right - left);
    if (!counts_at(work, 0)) {
        finish_row(work->rule, output + left, results + left, right - left, 1);
        return true;
    }
    for (int64_t at = left, segment = left / width; at < right; segment++) {
        const int64_t end = smaller((segment + 1) * width, right);
        finish_row(work->rule, output + at, results + at, end - at, count_of(work, segment));
        at = end;
    }
    return true;
}

segsum_status IN_BUILD(unsorted)(const segsum_call *call, int thread_count) {
    const unsorted_partition cut = partition_unsorted(call, thread_count);
    const job work = {call, rule_of(call), cut};
    if (!run_tasks(fill_table, &work, cut.table_count * cut.owner_count, thread_count))
        return SEGSUM_INVALID_INDEX;

    if (cut.table_count > 1 || !finish_changes_nothing(work.rule))
        run_tasks(finish_strip, &work, divide_up(call->segment_count * call->width, STRIP_WIDTH),
                  threads_for(cut.table_count * cut.table_bytes / 2, thread_count));
    return SEGSUM_OK;
}
