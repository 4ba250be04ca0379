/* Long segments. A thread reads at the memory's limit only if it follows several streams of
 * addresses at once, so it sums STREAM_COUNT parts side by side: all advance until one of them
 * reaches the end of a segment, that one moves on to its next, and so on.
 *
 * A stream advances by a row. At width 1 it takes a cache line's worth of values for a row instead,
 * and adds up that row's columns at the end. */
#include "segments.h"

#include <segsum/sdk/total.h>

enum {
    MAX_WIDTH = WIDE_ROW_BYTES / SEGSUM_VALUE_SIZE,
    LINE_VECTORS = CACHE_LINE_BYTES / VECTOR_BYTES,
};

typedef struct {
    vector sums[MAX_WIDTH / LANES]; /* of the current block of rows */
    segsum_total totals[MAX_WIDTH]; /* of the segment's earlier blocks, if has_totals */
    part *source;
    tile segments;
    int segment; /* within the tile */
    bool has_totals;
    int64_t rows_after_block;
} stream;

typedef struct {
    int64_t width, row_width, vector_count;
    const segsum_value *next[STREAM_COUNT];
    int64_t block_rows[STREAM_COUNT]; /* still to add */
    stream streams[STREAM_COUNT];
} lockstep;

ALWAYS_INLINE void add_rows_in_registers(lockstep *all, int64_t row_count, int vector_count) {
    vector sums[STREAM_COUNT][LINE_VECTORS];
    for (int s = 0; s < STREAM_COUNT; s++)
        for (int v = 0; v < vector_count; v++)
            sums[s][v] = all->streams[s].sums[v];
    for (int64_t at = 0; at < row_count * all->row_width; at += all->row_width)
        for (int s = 0; s < STREAM_COUNT; s++) {
            prefetch(all->next[s] + at, STREAM_PREFETCH_BYTES);
            for (int v = 0; v < vector_count; v++)
                sums[s][v] += load(all->next[s] + at + v * LANES);
        }
    for (int s = 0; s < STREAM_COUNT; s++)
        for (int v = 0; v < vector_count; v++)
            all->streams[s].sums[v] = sums[s][v];
}

static void add_rows_in_memory(lockstep *all, int64_t row_count) {
    const int64_t row_width = all->row_width, vector_count = all->vector_count;
    const segsum_value *next[STREAM_COUNT];
    memcpy(next, all->next, sizeof next);
    for (int64_t at = 0; at < row_count * row_width; at += row_width)
        for (int64_t v = 0; v < vector_count; v++)
            for (int s = 0; s < STREAM_COUNT; s++) {
                prefetch(next[s] + at + v * LANES, STREAM_PREFETCH_BYTES);
                all->streams[s].sums[v] += load(next[s] + at + v * LANES);
            }
}

/* Starts the sums with what add_rows() cannot take, and returns how many rows that leaves. */
static int64_t start_sums(lockstep *all, int s, int64_t row_count) {
    stream *one = &all->streams[s];
    const segsum_value *values = all->next[s], *limit = one->segments.limit;
    const int64_t width = all->width;
    if (width == 1) {
        const int64_t odd = row_count & (LINE_WIDTH - 1);
        for (int v = 0; v < LINE_VECTORS; v++)
            one->sums[v] = limit - values >= LINE_WIDTH
                               ? load_masked(values, v * LANES, (int32_t)odd)
                               : load_before(values + smaller(v * LANES, odd), values + odd);
        all->next[s] += odd;
        return row_count / LINE_WIDTH;
    }
    for (int64_t v = 0; v < all->vector_count; v++)
        one->sums[v] = (vector){0};
    /* A row's last vector overshoots, which the buffer's last rows have no room for. */
    for (; row_count > 0 && limit - values < row_count * width + LANES; row_count--)
        for (int64_t v = 0; v < all->vector_count; v++)
            one->sums[v] += load_before(values + (row_count - 1) * width + v * LANES, limit);
    return row_count;
}

static segsum_value column_sum(const lockstep *all, const stream *one, int64_t column) {
    if (all->width > 1)
        return ((const segsum_value *)one->sums)[column];
    vector sum = one->sums[0];
    for (int v = 1; v < LINE_VECTORS; v++)
        sum += one->sums[v];
    return sum_lanes(sum);
}

static void move_sums_to_totals(const lockstep *all, stream *one) {
    if (!one->has_totals)
        memset(one->totals, 0, (size_t)all->width * sizeof *one->totals);
    one->has_totals = true;
    for (int64_t column = 0; column < all->width; column++)
        segsum_total_add(&one->totals[column], column_sum(all, one, column));
    for (int64_t v = 0; v < all->vector_count; v++)
        one->sums[v] = (vector){0};
}

static void write_segment(const lockstep *all, stream *one) {
    segsum_value *output = one->segments.output + one->segment * all->width;
    if (one->has_totals) {
        move_sums_to_totals(all, one);
        for (int64_t column = 0; column < all->width; column++)
            output[column] = segsum_total_value(one->totals[column]);
    } else if (all->width == 1) {
        *output = column_sum(all, one, 0);
    } else {
        memcpy(output, one->sums, (size_t)all->width * sizeof *output);
    }
}

static void start_block(lockstep *all, int s, int64_t row_count) {
    all->block_rows[s] = smaller(row_count, BLOCK_ADDITIONS);
    all->streams[s].rows_after_block = row_count - all->block_rows[s];
}

/* Changing segments in lockstep is costly, so a tile of short ones is summed on the spot. */
static bool sum_if_short(tile *segments, int64_t width) {
    if (width == 1)
        return TIERED(sum_scalars)(segments, true);
    const int last = segments->count - 1;
    const int64_t row_count = segments->starts[last] + segments->lengths[last];
    if (row_count * width * SEGSUM_VALUE_SIZE > segments->count * LOCKSTEP_SEGMENT_BYTES)
        return false;
    TIERED(sum_narrow_rows)(segments, width);
    return true;
}

/* Returns false if the part has no more segments. */
static bool start_segment(lockstep *all, int s) {
    stream *one = &all->streams[s];
    if (++one->segment >= one->segments.count) {
        do {
            if (!TIERED(next_tile)(one->source, &one->segments))
                return false;
        } while (sum_if_short(&one->segments, all->width));
        one->segment = 0;
    }
    all->next[s] = one->segments.values + one->segments.starts[one->segment] * all->width;
    one->has_totals = false;
    start_block(all, s, start_sums(all, s, one->segments.lengths[one->segment]));
    return true;
}

static bool finish_block(lockstep *all, int s) {
    stream *one = &all->streams[s];
    if (one->rows_after_block == 0) {
        write_segment(all, one);
        return start_segment(all, s);
    }
    move_sums_to_totals(all, one);
    start_block(all, s, one->rows_after_block);
    return true;
}

/* Advances every stream to the end of the shortest block, and returns whose that is. */
static int advance(lockstep *all, unsigned finished) {
    int64_t least = INT64_MAX;
    for (int s = 0; s < STREAM_COUNT; s++)
        least = smaller(least, all->block_rows[s] * STREAM_COUNT + s);
    const int shortest = (int)(least & (STREAM_COUNT - 1));
    const int64_t row_count = least / STREAM_COUNT;

    /* A stream that has finished follows another, so that the loops need no second form. */
    for (; finished; finished &= finished - 1)
        all->next[__builtin_ctz(finished)] = all->next[shortest];
    if (all->vector_count == 1)
        add_rows_in_registers(all, row_count, 1);
    else if (all->vector_count == LINE_VECTORS)
        add_rows_in_registers(all, row_count, LINE_VECTORS);
    else
        add_rows_in_memory(all, row_count);

    for (int s = 0; s < STREAM_COUNT; s++) {
        all->next[s] += row_count * all->row_width;
        all->block_rows[s] -= row_count;
    }
    return shortest;
}

static unsigned retire(lockstep *all, int s) {
    all->block_rows[s] = INT64_MAX / STREAM_COUNT;
    return 1U << s;
}

void TIERED(sum_in_lockstep)(part parts[STREAM_COUNT]) {
    lockstep all;
    all.width = parts[0].call->width;
    all.row_width = all.width == 1 ? LINE_WIDTH : all.width;
    all.vector_count = divide_up(all.row_width, LANES);

    unsigned finished = 0;
    for (int s = 0; s < STREAM_COUNT; s++) {
        stream *one = &all.streams[s];
        memset(one->sums, 0, (size_t)all.vector_count * sizeof(vector));
        one->source = &parts[s];
        one->segments = (tile){0};
        one->segment = 0;
        if (!start_segment(&all, s))
            finished |= retire(&all, s);
    }
    while (finished != (1U << STREAM_COUNT) - 1) {
        const int s = advance(&all, finished);
        if (!finish_block(&all, s))
            finished |= retire(&all, s);
    }
}
