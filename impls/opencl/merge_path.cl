/* Ragged, sorted and axis are one sum over contiguous segments. It takes row_count + segment_count
 * steps, each of which adds a row or writes a segment. Cutting that sequence evenly (merge path,
 * after Merrill and Garland) gives parts that cost the same whether they hold one giant segment or
 * a million empty ones.
 *
 * sum_parts writes each segment that ends in a part, and leaves the part's last rows as a carry;
 * add_carries then adds those in a set order, which is why every run gives the same bits. */

/* How many segments are written and how many rows are added before some step. */
typedef struct {
    long segment, row;
} cut;

typedef struct {
    cut begin, end;
} span;

static long step_of(cut at) {
    return at.segment + at.row;
}

/* Whether all of the segment lies before `row`. */
static bool ends_by(const task *t, long segment, long row) {
    if (t->job.boundaries == BY_SPLITS)
        return ragged_ends_by(t, segment, row);
    if (t->job.boundaries == BY_LENGTH)
        return axis_end(t, segment) <= row;
    return sorted_ends_by(t, segment, row);
}

/* The end of a segment that goes on from `row`. It is in [row, limit] whatever the indices hold. */
static long segment_end(const task *t, long segment, long row, long limit, bool *valid) {
    if (t->job.boundaries == BY_SPLITS)
        return ragged_end(t, segment, row, limit, valid);
    if (t->job.boundaries == BY_LENGTH)
        return axis_end(t, segment);
    return sorted_end(t, segment, row, limit, valid);
}

/* The checks that remain once a span's last whole segment has ended at `row`. */
static bool is_rest_valid(const task *t, long row, cut end) {
    if (t->job.boundaries == BY_SPLITS)
        return end.segment < t->job.segment_count || ragged_covers_all_rows(t);
    return t->job.boundaries == BY_LENGTH || sorted_takes_all(t, end.segment, row, end.row);
}

/* The cut before `step`. It lies inside `within` whatever the indices hold. */
static cut find_cut(const task *t, span within, long step) {
    long low = max(within.begin.segment, step - within.end.row);
    long high = min(within.end.segment, step - within.begin.row);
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
static span find_part(const task *t) {
    span part = {{0, 0}, {t->job.segment_count, t->job.row_count}};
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
