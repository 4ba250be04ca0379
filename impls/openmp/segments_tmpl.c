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

static void sum_slab(const job *work, const tile *segments, int64_t slab) {
    const int64_t width = work->call->width, left = slab * work->partition.slab_width;
    const int64_t columns = smaller(work->partition.slab_width, width - left);
    for (int i = 0; i < segments->count; i++) {
        const segsum_value *values = segments->values + segments->starts[i] * width + left;
        segsum_value *sums = segments->output + i * width + left;
        TIERED(sum_block)(sums, values, segments->lengths[i], width, columns);
    }
}

static inline void sum_tile(const job *work, tile *segments, int64_t slab) {
    if (work->call->width == 1)
        TIERED(sum_scalars)(segments);
    else if (work->partition.has_wide_rows)
        sum_slab(work, segments, slab);
    else
        TIERED(sum_rows)(segments, work->call->width);
}

/* The segments that end in the part, a tile at a time; then the rows after them, into its carry. */
static bool sum_part(const void *context, int64_t index) {
    const job *work = context;
    const segsum_call *call = work->call;
    const int64_t part = index / work->partition.slab_count;
    const int64_t slab = index % work->partition.slab_count;
    const segsum_value *values = segsum_address(call->values);
    segsum_value *output = segsum_address(call->output);
    const segsum_cut end = work->cuts[part + 1];
    segsum_cut at = work->cuts[part];
    tile segments = {.limit = values + call->row_count * call->width};

    for (; at.segment < end.segment; at.segment += segments.count) {
        segments.values = values + at.row * call->width;
        segments.output = output + at.segment * call->width;
        segments.count = (int)smaller(end.segment - at.segment, TILE_SEGMENTS);
        if (!work->source->read_tile(call, at, end.row - at.row, &segments))
            return false;
        at.row += rows_in(&segments);
        sum_tile(work, &segments, slab);
    }
    if (end.segment == call->segment_count)
        return at.row == end.row;
    if (work->source->check_rest && !work->source->check_rest(call, at, end.row - at.row))
        return false;

    segments.values = values + at.row * call->width;
    segments.output = work->carries + part * call->width;
    segments.count = 1;
    segments.starts[0] = 0;
    segments.lengths[0] = (int32_t)(end.row - at.row);
    sum_tile(work, &segments, slab);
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
    const int64_t task_count = cut.part_count * cut.slab_count;
    const int threads = threads_for(cut.bytes, thread_count);

    if (!find_cuts(&work, threads) || !run_tasks(sum_part, &work, task_count, threads))
        return SEGSUM_INVALID_INDEX;
    run_tasks(add_carries, &work, divide_up(call->width, CARRY_STRIP_WIDTH),
              threads_for((int64_t)cut.workspace, threads));
    return SEGSUM_OK;
}
