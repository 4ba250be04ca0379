/* Sorted is the contiguous sum (merge_path.cl) with its boundaries found among the ids. Each
 * segment in turn takes the run of rows that carry its id. An id that is negative, too large or out
 * of order is never taken, so the ids are valid exactly when no work-item has a row left over. */

static bool sorted_ends_by(const task *t, long segment, long row) {
    return t->indices[row] > segment;
}

static long end_of_run(global const long *segment_ids, long segment, long row, long limit) {
#ifndef GPU_SHAPE
    for (; limit - row >= VECTOR_SIZE; row += VECTOR_SIZE) {
        prefetch_at(segment_ids + row, PREFETCH_BYTES);
        const uint others = lane_bits(vload8(0, segment_ids + row) != segment);
        if (others)
            return row + first_lane(others);
    }
#endif
    while (row < limit && segment_ids[row] == segment)
        row++;
    return row;
}

static long sorted_end(const task *t, long segment, long row, long limit, bool *valid) {
    const long end = end_of_run(t->indices, segment, row, limit);
    const bool is_between_rows = end == row && end > 0 && end < t->job.row_count;
    if (t->job.boundaries == BY_IDS_WITHOUT_GAPS && is_between_rows)
        *valid &= t->indices[end - 1] == segment;
    return end;
}

static bool sorted_takes_all(const task *t, long segment, long row, long limit) {
    if (segment == t->job.segment_count)
        return row == limit;
    return end_of_run(t->indices, segment, row, limit) == limit;
}
