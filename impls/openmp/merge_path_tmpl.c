/* Rows and segments are cut together (merge path), so a part costs about the same whether it holds
 * one giant segment or a million empty ones.
 *
 * A segment that crosses a cut is in pieces: a carry from each part that it runs out of, and a head
 * from the part where it ends. They wait in the workspace, and are joined in an order that depends
 * on the cuts alone: that is why the thread count never changes a bit. */
#include "reducers.h"
#include "row.h"
#include "tasks.h"

typedef struct {
    const segsum_call *call;
    const boundaries *source;
    reduction_rule rule;
    segment_partition partition;
    part_record *parts; /* part i runs from parts[i].start to parts[i + 1].start */
    partial *carries, *heads;
} job;

static bool find_cut(const void *context, int64_t index) {
    const job *work = context;
    const int64_t step = smaller((index + 1) * work->partition.part_steps,
                                 segsum_term_count(work->call) + work->call->segment_count);
    work->parts[index + 1].start = work->source->cut(work->call, step);
    return true;
}

/* Invalid indices can put the cuts out of order, and two threads would then write one segment. */
static bool find_cuts(const job *work, int thread_count) {
    const int64_t count = work->partition.part_count;
    part_record *parts = work->parts;
    parts[0].start = (segsum_cut){0, 0};
    parts[count].start = (segsum_cut){work->call->segment_count, segsum_term_count(work->call)};
    run_tasks(find_cut, work, count - 1, count < THREADED_CUTS ? 1 : thread_count);
    for (int64_t i = 0; i < count; i++) {
        const segsum_cut start = parts[i].start, end = parts[i + 1].start;
        if (end.segment < start.segment || end.row < start.row)
            return false;
    }
    return true;
}

/* One task's way through one slab of one part. */
typedef struct {
    const job *work;
    segsum_cut at, end;
    int64_t left, columns;
    tile segments;
    _Alignas(CACHE_LINE_BYTES) partial scratch[SLAB_BYTES / sizeof(partial) + RESULTS_SLACK];
} walker;

static row_source rows_from(const walker *walk, int64_t row) {
    const segsum_call *call = walk->work->call;
    const stored *values = segsum_address(call->values);
    return (row_source){walk->work->rule,
                        distances_for(call),
                        values + row * call->width + walk->left,
                        values + call->row_count * call->width,
                        call->width,
                        walk->columns};
}

static stored *output_row(const job *work, int64_t segment) {
    return (stored *)segsum_address(work->call->output) + segment * work->call->width;
}

static bool gather_tile(walker *walk, partial *results) {
#if SEGSUM_VALUE_IS_FLOAT
    const segsum_call *call = walk->work->call;
    const int64_t first = walk->at.row;
    const row_source table = rows_from(walk, 0);
    const bag_terms terms = {
        .gather = (const int64_t *)segsum_address(call->gather) + first,
        .weights = call->weights->bytes ? (stored *)segsum_address(call->weights) + first : NULL,
        .count = call->gather_count - first,
        .table_rows = call->row_count,
    };
    if (walk->columns < LANES)
        return IN_SHORT_BUILD(reduce_bags)(&table, &terms, &walk->segments, results);
    return IN_BUILD(reduce_bags)(&table, &terms, &walk->segments, results);
#else
    (void)walk, (void)results;
    return false; /* no bag holds integers */
#endif
}

/* Reduces the tile into `results`, and steps over its rows. */
static bool reduce_tile(walker *walk, partial *results) {
    const job *work = walk->work;
    if (work->call->kernel == SEGSUM_BAG) {
        if (!gather_tile(walk, results))
            return false;
    } else {
        const row_source rows = rows_from(walk, walk->at.row);
        if (rows.width == 1)
            IN_SHORT_BUILD(reduce_scalars)(&rows, &walk->segments, results);
        else if (rows.width * sizeof(partial) <= NARROW_ROW_BYTES)
            IN_SHORT_BUILD(reduce_narrow_rows)(&rows, &walk->segments, results);
        else if (work->partition.has_wide_rows)
            IN_BUILD(reduce_slab)(&rows, &walk->segments, results);
        else
            IN_BUILD(reduce_rows)(&rows, &walk->segments, results);
    }
    walk->at.row += rows_in(&walk->segments);
    return true;
}

static bool reduce_segments(walker *walk, int64_t count, partial *results) {
    const job *work = walk->work;
    walk->segments.count = (int)count;
    if (!work->source->read_tile(work->call, walk->at, walk->end.row - walk->at.row,
                                 &walk->segments))
        return false;
    walk->at.segment += count;
    return reduce_tile(walk, results);
}

/* Sums need no counts, so their rows can run together. The next tile's output is prefetched, or its
 * stores would all miss the cache at once. */
static void finish_span(stored *output, const partial *results, int64_t count) {
    const reduction_rule sum = {0};
    int64_t at = 0;
    for (; at + LINE_WIDTH <= count; at += LINE_WIDTH) {
        prefetch(output + at, PREFETCH_BYTES);
        for (int i = 0; i < LINE_WIDTH; i += LANES)
            finish_vector(sum, output + at + i, load(results + at + i), same_counts(1));
    }
    finish_row(sum, output + at, results + at, count - at, 1);
}

/* The tile's output is one span: a tile of several segments has all of their columns. */
static void finish_tile(const walker *walk, stored *output) {
    const reduction_rule rule = walk->work->rule;
    const partial *results = walk->scratch;
    const int32_t *lengths = walk->segments.lengths;
    const int64_t width = walk->columns, count = walk->segments.count;
    if (!needs_counts(rule)) {
        finish_span(output, results, count * width);
        return;
    }
    int64_t i = 0;
    if (width == 1)
        for (; i + LANES <= count; i += LANES)
            finish_vector(rule, output + i, load(results + i), load_counts(lengths + i));
    else if (width < LANES) /* The surplus lanes land where a later row overwrites them. */
        for (; i * width + LANES <= count * width; i++)
            finish_vector(rule, output + i * width, load(results + i * width),
                          same_counts(lengths[i]));
    for (; i < count; i++)
        finish_row(rule, output + i * width, results + i * width, width, lengths[i]);
}

static bool has_uncached_output(const job *work) {
    return work->call->output->bytes >= UNCACHED_OUTPUT_BYTES;
}

static bool finish_even_stretch(walker *walk) {
    const job *work = walk->work;
    const even_stretch runs = work->source->find_even(work->call, walk->at, walk->end);
    if (runs.count == 0)
        return false;
    const row_source rows = rows_from(walk, walk->at.row);
    IN_SHORT_BUILD(finish_even)
    (&rows, runs, output_row(work, walk->at.segment), has_uncached_output(work));
    walk->at.segment += runs.count;
    walk->at.row += runs.count * runs.length;
    return true;
}

static bool finish_whole_segments(walker *walk) {
    const job *work = walk->work;
    const bool may_be_even =
        work->source->find_even && work->call->width == 1 && work->call->kernel != SEGSUM_BAG;
    /* What a reducer spoils has to be output that this task has yet to write. So the last few
     * segments are never reduced in place, and wide ones get a tile of their own for that. */
    const bool may_be_in_place =
        finish_changes_nothing(work->rule) && work->partition.slab_count == 1;
    const int64_t last_few = divide_up(RESULTS_SLACK, walk->columns);
    const bool parts_last_few = may_be_in_place && walk->columns >= LINE_WIDTH;
    while (walk->at.segment < walk->end.segment) {
        /* A large output is written in whole lines, once a first tile has reached one. */
        const int64_t past_line =
            may_be_even && has_uncached_output(work) ? walk->at.segment % LINE_WIDTH : 0;
        if (may_be_even && past_line == 0 && finish_even_stretch(walk))
            continue;
        stored *output = output_row(work, walk->at.segment) + walk->left;
        const int64_t left_over = walk->end.segment - walk->at.segment;
        const int64_t held_back = parts_last_few && left_over > last_few ? last_few : 0;
        const int64_t count =
            smaller(left_over - held_back, work->partition.tile_segments - past_line);
        const bool in_place = may_be_in_place && left_over - count >= last_few;
        if (!reduce_segments(walk, count, in_place ? (partial *)output : walk->scratch))
            return false;
        if (!in_place)
            finish_tile(walk, output);
    }
    return true;
}

static bool reduce_rest(walker *walk) {
    const job *work = walk->work;
    const int64_t row_count = walk->end.row - walk->at.row;
    if (work->source->check_rest && !work->source->check_rest(work->call, walk->at, row_count))
        return false;
    walk->segments.count = 1;
    walk->segments.starts[0] = 0;
    walk->segments.lengths[0] = (int32_t)row_count;
    return reduce_tile(walk, walk->scratch);
}

/* Saves a head or a carry. Its length is the same in every slab, so the first one notes it. */
static void keep_piece(const walker *walk, partial *row, int32_t *length) {
    memcpy(row + walk->left, walk->scratch, (size_t)walk->columns * sizeof *row);
    if (walk->left == 0)
        *length = walk->segments.lengths[0];
}

static bool walk_part(const void *context, int64_t index) {
    const job *work = context;
    const int64_t width = work->call->width, part = index / work->partition.slab_count;
    part_record *record = work->parts + part;
    walker walk; /* too large to clear */
    walk.work = work;
    walk.segments.splits = NULL;
    walk.at = record[0].start;
    walk.end = record[1].start;
    walk.left = index % work->partition.slab_count * work->partition.slab_width;
    walk.columns = smaller(work->partition.slab_width, width - walk.left);

    if (part > 0 && walk.at.segment < walk.end.segment) {
        if (!reduce_segments(&walk, 1, walk.scratch))
            return false;
        keep_piece(&walk, work->heads + (part - 1) * width, &record->head_length);
    }
    const bool valid = finish_whole_segments(&walk);
    if (has_uncached_output(work))
        await_uncached_stores();
    if (!valid)
        return false;
    if (walk.end.segment == work->call->segment_count)
        return walk.at.row == walk.end.row;
    if (!reduce_rest(&walk))
        return false;
    keep_piece(&walk, work->carries + part * width, &record->carry_length);
    return true;
}

/* Joins `count` rows into the first, pairwise: that adds only a logarithm to the error. */
static void combine_pairwise(partial *rows, int64_t count, int64_t width, int64_t columns) {
    for (int64_t gap = 1; gap < count; gap *= 2)
        for (int64_t i = 0; i + gap < count; i += 2 * gap)
            combine_rows(rows + i * width, rows + (i + gap) * width, columns);
}

/* One segment's carries come from parts `first` to `last` - 1, and its head from part `last`. */
static bool finish_crossing_segments(const void *context, int64_t strip) {
    const job *work = context;
    const part_record *parts = work->parts;
    const int64_t width = work->call->width, left = strip * CARRY_STRIP_WIDTH;
    const int64_t columns = smaller(CARRY_STRIP_WIDTH, width - left);

    for (int64_t last = 0; parts[last + 1].start.segment < work->call->segment_count;) {
        const int64_t first = last, segment = parts[first + 1].start.segment;
        int64_t length = 0;
        for (; parts[last + 1].start.segment == segment; last++)
            length += parts[last].carry_length;
        partial *result = work->carries + first * width + left;
        combine_pairwise(result, last - first, width, columns);
        combine_rows(result, work->heads + (last - 1) * width + left, columns);
        finish_row(work->rule, output_row(work, segment) + left, result, columns,
                   length + parts[last].head_length);
    }
    return true;
}

segsum_status IN_BUILD(walk)(const segsum_call *call, const boundaries *source, int thread_count) {
    const segment_partition cut = partition_segments(call);
    part_record *parts = segsum_address(call->workspace);
    partial *carries = (partial *)(parts + cut.part_count + 1);
    partial *heads = carries + (cut.part_count - 1) * call->width;
    const job work = {call, source, rule_of(call), cut, parts, carries, heads};
    const int threads = threads_for(cut.bytes, thread_count);

    if (!find_cuts(&work, threads) ||
        !run_tasks(walk_part, &work, cut.part_count * cut.slab_count, threads))
        return SEGSUM_INVALID_INDEX;
    run_tasks(finish_crossing_segments, &work, divide_up(call->width, CARRY_STRIP_WIDTH),
              threads_for((int64_t)cut.workspace, threads));
    return SEGSUM_OK;
}
