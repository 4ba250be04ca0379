/* A part shares up to two segments with other parts: the first that ends in it (its head) and the
 * one that is open where it ends (its tail). It leaves its share of each in the workspace, as a row
 * of partials, and records in a `seam` which rows those were. The first part has no head, since it
 * holds all of its first segment, and the last has no tail. */

static global seam *seam_of(const task *t, long part) {
    return (global seam *)t->workspace + part;
}

static bool is_last_part(const task *t) {
    return t->part == t->job.part_count - 1;
}

static bool is_head(const task *t, span part, long segment) {
    return segment == part.begin.segment && t->part > 0;
}

/* The tails come first in the workspace, and then the heads. */
static global partial *head_row(const task *t, long part) {
    return partials_row(t, (t->job.part_count - 1) + (part - 1));
}

/* These two record a seam, and return the row where the caller must leave the partials. */
static global partial *leave_head(const task *t, long end) {
    if (first_column(t) == 0)
        seam_of(t, t->part)->head_end = end;
    return head_row(t, t->part);
}

static global partial *leave_tail(const task *t, long segment, long begin) {
    if (first_column(t) == 0) {
        seam_of(t, t->part)->tail_segment = segment;
        seam_of(t, t->part)->tail_begin = begin;
    }
    return partials_row(t, t->part);
}

/* The first part that has a tail of the same segment as part `last`. */
static long first_tail(const task *t, long last) {
    const long segment = seam_of(t, last)->tail_segment;
    long first = 0;
    while (first < last) {
        const long middle = first + (last - first) / 2;
        if (seam_of(t, middle)->tail_segment < segment)
            first = middle + 1;
        else
            last = middle;
    }
    return first;
}

/* A work-group for each part. That of a segment's last tail combines them all with its head. */
KERNEL void finish_carries(PARAMETERS) {
    local vector exchange[GROUP_SIZE];
    local long first;
    const task t = task_of(ARGUMENTS);
    if (is_last_part(&t))
        return;
    const long segment = seam_of(&t, t.part)->tail_segment, next = t.part + 1;
    const bool goes_on = next < t.job.part_count - 1 && seam_of(&t, next)->tail_segment == segment;
    if (goes_on || segment == t.job.segment_count)
        return;
    if (t.item == 0)
        first = first_tail(&t, t.part);
    barrier(CLK_LOCAL_MEM_FENCE);

    const long count = (ulong)seam_of(&t, next)->head_end - seam_of(&t, first)->tail_begin;
    const long block_end = min((t.block + 1) * t.job.block_size, t.job.width);
    for (long left = t.block * t.job.block_size; left < block_end; left += column_step(&t)) {
        const long column = left + t.lane, room = block_end - column;
        const vector tails = combine_partials(&t, exchange, first, next, column, room <= 0);
        if (t.rank == 0 && room > 0) {
            const vector head = load_partials(head_row(&t, next) + column);
            finish_some(&t.rule, combine_vectors(tails, head), count,
                        t.output + segment * t.job.width + column, room);
        }
    }
}
