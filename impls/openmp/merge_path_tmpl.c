/* Ragged, sorted, axis and bag. Rows and segments are cut together (merge path), so a part costs
 * about the same whether it holds one giant segment or a million empty ones. Each part is a task.
 *
 * A segment that crosses a cut is in pieces, which wait in the workspace (carries.h). They are
 * joined in an order that depends on the cuts alone: that is why the thread count never changes a
 * bit. Read this file from its end. */
#include "carries.h"
#include "kernels.h"
#include "parts.h"
#include "reducers/finish.h"
#include "reducers/reduce.h"
#include "tasks.h"
#include "x86/uncached.h"

#if TAKES_NARROW_ROWS
#include "reducers/even.h"
#endif

typedef struct {
    const segsum_call *call;
    const boundaries *source;
    segment_partition partition;
    crossings pieces;
} job;

/* One task's way through one part. Very wide rows are also cut into slabs, each with its task. */
typedef struct {
    const job *work;
    const segsum_call *call;
    int64_t part;
    segsum_cut at, end;
    row_source slab; /* from the call's first row */
    int64_t left;    /* the slab's first column */
    tile segments;
    _Alignas(CACHE_LINE_BYTES) partial scratch[SLAB_BYTES / sizeof(partial) + MAX_OVERRUN];
} walker;

static void start_walk(walker *walk, const job *work, int64_t task) {
    const segment_partition *partition = &work->partition;
    const range columns = slab_columns(partition, work->call, task % partition->slab_count);
    walk->work = work;
    walk->call = work->call;
    walk->part = task / partition->slab_count;
    walk->at = work->pieces.parts[walk->part].start;
    walk->end = work->pieces.parts[walk->part + 1].start;
    walk->slab = rows_of(work->call, columns);
    walk->left = columns.begin;
}

static int64_t segments_left(const walker *walk) {
    return walk->end.segment - walk->at.segment;
}

static stored *next_output(const walker *walk) {
    return (stored *)segsum_address(walk->call->output) + walk->at.segment * walk->call->width +
           walk->left;
}

/* Leaves a row of partials for each of the next `count` segments, and steps over them. */
static bool reduce_segments(walker *walk, int64_t count, partial *results) {
    walk->segments.count = (int)count;
    if (!walk->work->source->read_tile(walk->call, walk->at, walk->end, &walk->segments) ||
        !reduce_tile(walk->call, &walk->slab, walk->at.row, &walk->segments, results))
        return false;
    walk->at.segment += count;
    walk->at.row += rows_in(&walk->segments);
    return true;
}

/* A plain sum's partials are its output, so they can be made there. What the reducer overruns then
 * has to be output that this task has yet to write. */
static bool can_reduce_in_place(const walker *walk, int64_t count) {
    return finish_changes_nothing(walk->slab.rule) &&
           (segments_left(walk) - count) * walk->call->width >= overrun_of(&walk->slab);
}

static bool finish_next_tile(walker *walk) {
    const int64_t count = smaller(segments_left(walk), walk->work->partition.tile_segments);
    stored *output = next_output(walk);
    if (can_reduce_in_place(walk, count))
        return reduce_segments(walk, count, (partial *)output);
    if (!reduce_segments(walk, count, walk->scratch))
        return false;
    finish_tile(&walk->slab, &walk->segments, walk->scratch, output);
    return true;
}

/* A short cut past the tiles (reducers/even.h). Returns whether it could be taken. */
static bool finish_even_stretch(walker *walk) {
#if TAKES_NARROW_ROWS
    const boundaries *source = walk->work->source;
    if (!source->find_even || walk->call->width > 1 || walk->call->kernel == SEGSUM_BAG)
        return false;
    const even_stretch runs = source->find_even(walk->call, walk->at, walk->end);
    const int64_t finished = finish_even(walk->call, &walk->slab, walk->at, runs);
    walk->at.segment += finished;
    walk->at.row += finished * runs.length;
    return finished > 0;
#else
    (void)walk;
    return false;
#endif
}

/* Moves a head or a carry out of the scratch. Every slab has the same length, so one notes it. */
static void keep_piece(const walker *walk, partial *row, int32_t *length) {
    memcpy(row + walk->left, walk->scratch, (size_t)walk->slab.columns * sizeof *row);
    if (walk->left == 0)
        *length = walk->segments.lengths[0];
}

/* The rows that the first segment to end in this part has here. */
static bool keep_head(walker *walk) {
    const crossings *pieces = &walk->work->pieces;
    if (!reduce_segments(walk, 1, walk->scratch))
        return false;
    keep_piece(walk, head_of(pieces, walk->part), &pieces->parts[walk->part].head_length);
    return true;
}

/* The rows after the last segment to end in this part, which belong to the next one. */
static bool keep_carry(walker *walk) {
    const crossings *pieces = &walk->work->pieces;
    const boundaries *source = walk->work->source;
    walk->segments.count = 1;
    walk->segments.starts[0] = 0;
    walk->segments.lengths[0] = (int32_t)(walk->end.row - walk->at.row);
    if ((source->check_rest && !source->check_rest(walk->call, walk->at, walk->end)) ||
        !reduce_tile(walk->call, &walk->slab, walk->at.row, &walk->segments, walk->scratch))
        return false;
    keep_piece(walk, carry_of(pieces, walk->part), &pieces->parts[walk->part].carry_length);
    return true;
}

/* The walk. Returns false at an invalid index. */
static bool walk_part(const void *context, int64_t task) {
    walker walk;
    start_walk(&walk, context, task);

    /* The first segment may have begun in an earlier part, so it is not finished here. */
    if (walk.part > 0 && segments_left(&walk) > 0 && !keep_head(&walk))
        return false;

    /* The others that end here lie wholly within the part. */
    while (segments_left(&walk) > 0)
        if (!finish_even_stretch(&walk) && !finish_next_tile(&walk))
            return false;
    if (has_uncached_output(walk.call))
        await_uncached_stores();

    /* No row may be left over after the call's last segment. */
    if (walk.end.segment == walk.call->segment_count)
        return walk.at.row == walk.end.row;
    return keep_carry(&walk);
}

segsum_status IN_BUILD(merge_path)(const segsum_call *call, const boundaries *source,
                                   int thread_count) {
    const segment_partition partition = partition_segments(call);
    const job work = {call, source, partition, crossings_of(call, partition.part_count)};
    const int threads = threads_for(partition.bytes, thread_count);

    if (!find_parts(call, source, &partition, work.pieces.parts, threads) ||
        !run_tasks(walk_part, &work, partition.part_count * partition.slab_count, threads))
        return SEGSUM_INVALID_INDEX;
    run_tasks(finish_crossing_segments, &work.pieces, divide_up(call->width, CARRY_STRIP_WIDTH),
              threads_for((int64_t)partition.workspace, threads));
    return SEGSUM_OK;
}
