/* Any row may go to any segment, and atomic updates are slow. So each thread takes a range of rows
 * into a table of its own, and the tables are joined in order. Where tables would take too much
 * memory, several threads share one: each reads all its ids, and takes the rows whose ids it owns.
 *
 * Plain additions would drift in a long segment. So a table either holds doubles (tables/cells.h),
 * or is spilled into running totals now and then (tables/spills.h); partition.c chooses. The result
 * is the same on every run, but the thread count may change its last bits. */
#include "kernels.h"
#include "tables/join.h"
#include "tables/scatter.h"
#include "tables/sift.h"
#include "tasks.h"

/* The task's share of a table. */
static owner owner_of(const table_set *tables, int64_t task, spill_list *spills) {
    const segsum_call *call = tables->call;
    const unsorted_partition *partition = &tables->partition;
    const int64_t table = task / partition->owner_count;
    const range groups = share_of(group_count(partition, call), task % partition->owner_count,
                                  partition->owner_count);
    *spills = partition->is_tallied ? spills_at(tables, table, task) : (spill_list){0};
    return (owner){
        .rule = rule_of(call),
        .values = segsum_address(call->values),
        .ids = segsum_indices_in(call, call->indices),
        .row_count = call->row_count,
        .width = call->width,
        .segment_count = call->segment_count,
        .owned = {groups.begin << partition->group_bits,
                  smaller(groups.end << partition->group_bits, call->segment_count)},
        .table = table_at(tables, table),
        .counts = counts_at(tables, table),
        .table_is_far = partition->tables.bytes > NEAR_TABLE_BYTES,
        .is_tallied = partition->is_tallied,
        .group_bits = partition->group_bits,
        .tallies = spills->tallies,
        .spills = spills,
    };
}

/* Most inputs have no id that a task must skip, so rows are taken as they come, and sifted only
 * from such an id on. Returns false for an id that is too large. */
static bool fill_table(const void *context, int64_t task) {
    const table_set *tables = context;
    const unsorted_partition *partition = &tables->partition;
    spill_list spills;
    const owner self = owner_of(tables, task, &spills);
    const range rows =
        share_of(self.row_count, task / partition->owner_count, partition->table_count);

    clear_owned(&self);
    int64_t hot_id = NO_ID;
    for (int64_t row = rows.begin; row < rows.end;) {
        const range block = {row, smaller(row + SCATTER_BLOCK_ROWS, rows.end)};
        row = scatter_while_owned(&self, block, &hot_id);
        if (row == block.end)
            continue;
        const range mixed = {row, smaller(row + SIFTED_ROWS, rows.end)};
        if (!sift_rows(&self, mixed))
            return false;
        row = mixed.end;
    }
    restore_spills(&spills);
    return true;
}

segsum_status IN_BUILD(unsorted)(const segsum_call *call, int thread_count) {
    const unsorted_partition partition = partition_unsorted(call, thread_count);
    const table_set tables = {call, partition};
    if (!run_tasks(fill_table, &tables, partition.table_count * partition.owner_count,
                   thread_count))
        return SEGSUM_INVALID_INDEX;

    const bool is_finished = partition.table_count == 1 && partition.output_is_table &&
                             finish_changes_nothing(rule_of(call));
    /* A join does little with each byte, so threads start at twice the usual size. */
    if (!is_finished)
        run_tasks(finish_strip, &tables, divide_up(call->segment_count * call->width, JOINED_WIDTH),
                  threads_for(partition.table_count * partition.tables.bytes / 2, thread_count));
    return SEGSUM_OK;
}
