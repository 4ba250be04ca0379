/* Ragged, sorted, axis and bag are one reduction of contiguous segments. It takes term_count +
 * segment_count steps, each of which takes in a row or finishes a segment. Cutting that sequence
 * evenly (merge path, after Merrill and Garland) gives parts that cost the same whether they hold
 * one giant segment or a million empty ones.
 *
 * reduce_parts (parts_cpu.cl or parts_gpu.cl) finishes the segments that lie within a part, and
 * finish_carries (carries.cl) those that cross a cut. Both combine in a set order, which is why
 * every run gives the same bits. */

/* How many segments are finished and how many rows are taken in before some step. */
typedef struct {
    long segment, row;
} cut;

typedef struct {
    cut begin, end;
} span;

static long step_of(cut at) {
    return at.segment + at.row;
}

static bool has_ids(const task *t) {
    return t->job.boundaries == BY_IDS || t->job.boundaries == BY_IDS_WITHOUT_GAPS;
}

/* Whether all of the segment lies before `row`. */
static bool ends_by(const task *t, long segment, long row) {
    if (t->job.boundaries == BY_SPLITS)
        return ragged_ends_by(t, segment, row);
    if (t->job.boundaries == BY_LENGTH)
        return axis_end(t, segment) <= row;
    return sorted_ends_by(t, segment, row);
}

/* The least and the most segments that can be finished before a step that is inside `within`. */
static long lowest_segment(span within, long step) {
    return max(within.begin.segment, step - within.end.row);
}

static long highest_segment(span within, long step) {
    return min(within.end.segment, step - within.begin.row);
}

/* The cut before `step`. It lies inside `within` whatever the indices hold. */
static cut find_cut(const task *t, span within, long step) {
    long low = lowest_segment(within, step), high = highest_segment(within, step);
    while (low < high) {
        const long segment = low + (high - low) / 2;
        if (ends_by(t, segment, step - segment - 1))
            low = segment + 1;
        else
            high = segment;
    }
    return (cut){low, step - low};
}

/* Two searches of the whole path would do for valid indices. Halving it down to the one part keeps
 * the cuts in order for invalid ones too, so no two work-groups ever write the same element. */
COMPILED_ONCE span find_part(const task *t) {
    span part = {{0, 0}, {t->job.segment_count, t->job.term_count}};
    for (long low = 0, high = t->job.part_count; high - low > 1;) {
        const long middle = low + (high - low) / 2;
        const cut at = find_cut(t, part, middle * t->job.part_size);
        if (t->part < middle) {
            part.end = at;
            high = middle;
        } else {
            part.begin = at;
            low = middle;
        }
    }
    return part;
}
