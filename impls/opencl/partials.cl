/* The rows of partials that one launch leaves in the workspace, and the next combines: the carries
 * of the merge path, or the tables of unsorted. */

static global partial *partials_row(const task *t, long row) {
    return (global partial *)(t->workspace + t->job.partials_offset) + row * t->job.partials_stride;
}

/* Combines a column of rows [begin, end) in a set order. The ranks share out the rows, and rank 0
 * gets the result. A work-item that is beyond the last column only keeps the others company. */
GROUP_WIDE vector combine_partials(const task *t, local vector *exchange, long begin, long end,
                                   long column, bool is_beyond) {
    total own = total_of(identity());
    for (long row = begin + t->rank; !is_beyond && row < end; row += t->rank_count)
        own = total_plus(own, load_partials(partials_row(t, row) + column));

    vector result = own.result;
#ifdef GPU_SHAPE
    const int item = t->item;
    for (int distance = GROUP_SIZE / 2; distance >= t->lane_count; distance /= 2) {
        if (item >= distance && item < 2 * distance)
            exchange[item] = result;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < distance)
            result = combine(result, exchange[item + distance]);
    }
#endif
    return result;
}

/* How far a loop over a block's columns goes at a time. In the GPU shape that is the whole block.
 */
static long column_step(const task *t) {
    return t->lane_count * VECTOR_SIZE;
}
