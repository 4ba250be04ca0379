/* Rows and segments are cut together (merge path), so a part costs about the same whether it holds
 * one giant segment or a million empty ones. A segment that crosses a cut leaves a carry, added
 * afterwards in part order: that is why the thread count never changes a bit. */
#include "segments.h"
#include "tasks.h"

#include <segsum/sdk/total.h>

enum { CARRY_STRIP_WIDTH = 256 };

typedef struct {
    const segsum_call *call;
    const boundaries *source;
    segment_partition partition;
    segsum_cut *cuts; /* part i runs from cuts[i] to cuts[i + 1] */
    segsum_value *carries;
} job;

bool TIERED(next_tile)(part *from, tile *next) {
    const segsum_call *call = from->call;
    const segsum_value *values = segsum_address(call->values);
    segsum_value *output = segsum_address(call->output);
    const segsum_cut at = from->at;
    const int64_t row_count = from->end.row - at.row;

    next->values = values + at.row * call->width;
    next->limit = values + call->row_count * call->width;
    if (at.segment < from->end.segment) {
        next->output = output + at.segment * call->width;
        next->count = (int)smaller(from->end.segment - at.segment, TILE_SEGMENTS);
        from->is_invalid = !from->source->read_tile(call, at, row_count, next);
        from->at.segment += next->count;
    } else if (at.segment == call->segment_count) {
        from->is_invalid = row_count > 0;
        return false;
    } else if (!from->is_finished) {
        next->output = from->carry;
        next->count = 1;
        next->starts[0] = 0;
        next->lengths[0] = (int32_t)row_count;
        from->is_finished = true;
        from->is_invalid =
            from->source->check_rest && !from->source->check_rest(call, at, row_count);
    } else {
        return false;
    }
    if (from->is_invalid)
        return false;
    from->at.row += next->starts[next->count - 1] + next->lengths[next->count - 1];
    return true;
}

static bool find_cut(const void *context, int64_t index) {
    const job *work = context;
    const int64_t step = smaller((index + 1) * work->partition.part_steps,
                                 work->call->row_count + work->call->segment_count);
    work->cuts[index + 1] = work->source->cut(work->call, step);
    return true;
}

/* Invalid indices can put the cuts out of order, and two threads would then write one segment. */
static bool find_cuts(const job *work, int thread_count) {
    const int64_t count = work->partition.part_count;
    segsum_cut *cuts = work->cuts;
    cuts[0] = (segsum_cut){0, 0};
    cuts[count] = (segsum_cut){work->call->segment_count, work->call->row_count};
    run_tasks(find_cut, work, count - 1, count < THREADED_CUTS ? 1 : thread_count);
    for (int64_t i = 0; i < count; i++)
        if (cuts[i + 1].segment < cuts[i].segment || cuts[i + 1].row < cuts[i].row)
            return false;
    return true;
}

static void sum_part(const job *work, part *from, int64_t slab) {
    const int64_t width = work->call->width, slab_width = work->partition.slab_width;
    const int64_t left = slab * slab_width;
    tile segments = {0};
    while (TIERED(next_tile)(from, &segments)) {
        if (width == 1)
            TIERED(sum_scalars)(&segments, false);
        else if (work->partition.has_wide_rows)
            TIERED(sum_wide_rows)(&segments, width, left, smaller(slab_width, width - left));
        else
            TIERED(sum_narrow_rows)(&segments, width);
    }
}

static bool sum_task(const void *context, int64_t index) {
    const job *work = context;
    const int count = work->partition.parts_per_task;
    const int64_t slab = index % work->partition.slab_count;
    const int64_t first = index / work->partition.slab_count * count;
    const segsum_cut *cuts = work->cuts + first;

    part parts[STREAM_COUNT];
    for (int i = 0; i < count; i++)
        parts[i] = (part){work->call, work->source, cuts[i], cuts[i + 1],
                          .carry = work->carries + (first + i) * work->call->width};
    if (count == STREAM_COUNT)
        TIERED(sum_in_lockstep)(parts);
    else
        for (int i = 0; i < count; i++)
            sum_part(work, &parts[i], slab);

    for (int i = 0; i < count; i++)
        if (parts[i].is_invalid)
            return false;
    return true;
}

/* The carries of one segment come from consecutive parts. */
static bool add_carries(const void *context, int64_t strip) {
    const job *work = context;
    const int64_t width = work->call->width, left = strip * CARRY_STRIP_WIDTH;
    const int64_t columns = smaller(CARRY_STRIP_WIDTH, width - left);
    const segsum_cut *ends = work->cuts + 1;
    segsum_value *output = segsum_address(work->call->output);

    for (int64_t i = 0; ends[i].segment < work->call->segment_count;) {
        const int64_t segment = ends[i].segment;
        segsum_value *sums = output + segment * width + left;
        segsum_total totals[CARRY_STRIP_WIDTH];
        for (int64_t column = 0; column < columns; column++)
            totals[column] = (segsum_total){.sum = sums[column]};
        for (; ends[i].segment == segment; i++)
            for (int64_t column = 0; column < columns; column++)
                segsum_total_add(&totals[column], work->carries[i * width + left + column]);
        for (int64_t column = 0; column < columns; column++)
            sums[column] = segsum_total_value(totals[column]);
    }
    return true;
}

segsum_status TIERED(sum_segments)(const segsum_call *call, const boundaries *source,
                                   int thread_count) {
    const segment_partition cut = partition_segments(call);
    segsum_cut *cuts = segsum_address(call->workspace);
    const job work = {call, source, cut, cuts, (segsum_value *)(cuts + cut.part_count + 1)};
    const int64_t task_count = cut.part_count / cut.parts_per_task * cut.slab_count;
    const int threads = threads_for(cut.bytes, thread_count);

    if (!find_cuts(&work, threads) || !run_tasks(sum_task, &work, task_count, threads))
        return SEGSUM_INVALID_INDEX;
    run_tasks(add_carries, &work, divide_up(call->width, CARRY_STRIP_WIDTH),
              threads_for((int64_t)cut.workspace, threads));
    return SEGSUM_OK;
}
