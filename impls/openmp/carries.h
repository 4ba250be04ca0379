/* The pieces of the segments that cross a cut, and how they are joined.
 *
 *     part 0        part 1        part 2
 *     a a b b b  |  b b b b b  |  b b c c d      Segment b leaves a carry in parts 0 and 1, and
 *         carry     carry         head    carry  a head in part 2, where it ends.
 *
 * A part that stops inside a segment has a carry. A part in which a segment ends has a head, unless
 * it is part 0. Either may have no rows. */
#ifndef OPENMP_CARRIES_H
#define OPENMP_CARRIES_H

#include "partition.h"
#include "vectors/row.h"

/* Lies in the workspace. Part i runs from parts[i].start to parts[i + 1].start. */
typedef struct {
    const segsum_call *call;
    part_record *parts;
    partial *carries, *heads; /* a row for each cut: of the part before it, and the part after */
} crossings;

static crossings crossings_of(const segsum_call *call, int64_t part_count) {
    part_record *parts = segsum_address(call->workspace);
    partial *carries = (partial *)(parts + part_count + 1);
    return (crossings){call, parts, carries, carries + (part_count - 1) * call->width};
}

static partial *carry_of(const crossings *pieces, int64_t part) {
    return pieces->carries + part * pieces->call->width;
}

static partial *head_of(const crossings *pieces, int64_t part) {
    return pieces->heads + (part - 1) * pieces->call->width;
}

/* Joins `count` rows into the first, pairwise: that adds only a logarithm to the error. */
static void combine_pairwise(partial *rows, int64_t count, int64_t width, int64_t columns) {
    for (int64_t gap = 1; gap < count; gap *= 2)
        for (int64_t i = 0; i + gap < count; i += 2 * gap)
            combine_rows(rows + i * width, rows + (i + gap) * width, columns);
}

/* A task, for one strip of columns. Parts `first` to `last` - 1 each stop inside the segment, and
 * so have its carries. It ends in part `last`, whose own carry starts the next round. */
static bool finish_crossing_segments(const void *context, int64_t strip) {
    const crossings *pieces = context;
    const segsum_call *call = pieces->call;
    const part_record *parts = pieces->parts;
    const int64_t left = strip * CARRY_STRIP_WIDTH;
    const int64_t columns = smaller(CARRY_STRIP_WIDTH, call->width - left);

    for (int64_t last = 0; parts[last + 1].start.segment < call->segment_count;) {
        const int64_t first = last, segment = parts[first + 1].start.segment;
        int64_t length = 0;
        for (; parts[last + 1].start.segment == segment; last++)
            length += parts[last].carry_length;
        length += parts[last].head_length;

        partial *result = carry_of(pieces, first) + left;
        combine_pairwise(result, last - first, call->width, columns);
        combine_rows(result, head_of(pieces, last) + left, columns);
        stored *output = (stored *)segsum_address(call->output) + segment * call->width;
        finish_row(rule_of(call), output + left, result, columns, length);
    }
    return true;
}

#endif
