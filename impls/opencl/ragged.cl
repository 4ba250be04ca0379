/* Ragged is the merge path (merge_path.cl) with its boundaries read from row splits. Every split is
 * held to the rows of the part or tile that uses it, and to the split before it. */

static bool ragged_ends_by(const task *t, long segment, long row) {
    return t->indices[segment + 1] <= row;
}

static long ragged_end(const task *t, long segment, long row, long limit, bool *valid) {
    const long end = t->indices[segment + 1];
    if (end >= row && end <= limit)
        return end;
    *valid = false;
    return row;
}

static bool ragged_covers_all_rows(const task *t) {
    return t->indices[0] == 0 && t->indices[t->job.segment_count] == t->job.term_count;
}
