/* Axis is the merge path (merge_path.cl) with boundaries that need no memory and no checks:
 * [outer, n, inner] reduced over n is `outer` segments of n rows each, `inner` wide. */

static long axis_end(const task *t, long segment) {
    return (segment + 1) * t->job.segment_length;
}
