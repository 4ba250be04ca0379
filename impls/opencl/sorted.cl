/* Sorted is the merge path (merge_path.cl) with its boundaries found among the ids. */

static bool sorted_ends_by(const task *t, long segment, long row) {
    return t->indices[row] > segment;
}

#ifdef GPU_SHAPE

/* The id of a row in a tile that has segments `first` to `last`, checked against the one before. */
static long sorted_id(const task *t, long row, long first, long last, bool *valid) {
    const long id = t->indices[row], previous = t->indices[max(row - 1, 0L)];
    if (id < first || id > last || id == t->job.segment_count) {
        *valid = false;
        return first;
    }
    *valid &= previous <= id && (t->job.boundaries == BY_IDS || previous >= id - 1);
    return id;
}

#else

/* Each segment in turn takes the run of rows that carry its id. An id that is negative, too large
 * or out of order is never taken, so the ids are valid exactly when no part has a row left over. */
static long end_of_run(global const long *segment_ids, long segment, long row, long limit) {
    for (; limit - row >= VECTOR_SIZE; row += VECTOR_SIZE) {
        prefetch_at(segment_ids + row, PREFETCH_BYTES);
        const uint others = lane_bits(vload8(0, segment_ids + row) != segment);
        if (others)
            return row + first_lane(others);
    }
    while (row < limit && segment_ids[row] == segment)
        row++;
    return row;
}

static long sorted_end(const task *t, long segment, long row, long limit, bool *valid) {
    const long end = end_of_run(t->indices, segment, row, limit);
    const bool is_between_rows = end == row && end > 0 && end < t->job.term_count;
    if (t->job.boundaries == BY_IDS_WITHOUT_GAPS && is_between_rows)
        *valid &= t->indices[end - 1] == segment;
    return end;
}

static bool sorted_takes_all(const task *t, long segment, long row, long limit) {
    if (segment == t->job.segment_count)
        return row == limit;
    return end_of_run(t->indices, segment, row, limit) == limit;
}

#endif
