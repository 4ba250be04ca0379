/* Every part but the last leaves a carry: its share of the segment that is open where it ends. The
 * workspace holds the carries' segments, and then their rows of sums. */

static long carry_count(const task *t) {
    return t->job.part_count - 1;
}

static global long *carry_segments(const task *t) {
    return (global long *)t->workspace;
}

static global value *carry_row(const task *t, long part) {
    return (global value *)(carry_segments(t) + carry_count(t)) + part * t->job.width;
}

/* Returns whether this part leaves a carry, whose sums the caller must then store. */
static bool begin_carry(const task *t, long segment) {
    if (t->part == carry_count(t))
        return false;
    if (t->block == 0 && get_local_id(0) == 0)
        carry_segments(t)[t->part] = segment;
    return true;
}

/* Rank 0 gets the sum over all ranks of its lane. */
static vector sum_ranks(const task *t, local vector *sums, vector own) {
#ifdef GPU_SHAPE
    const int item = get_local_id(0);
    for (int distance = GROUP_SIZE / 2; distance >= t->lane_count; distance /= 2) {
        if (item >= distance && item < 2 * distance)
            sums[item] = own;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < distance)
            own += sums[item + distance];
    }
#endif
    return own;
}

/* A work-group for each carry. That of a segment's first carry adds them all. */
KERNEL void add_carries(PARAMETERS) {
    local vector sums[GROUP_SIZE];
    const task t = task_of(ARGUMENTS);
    global const long *segments = carry_segments(&t);
    const long segment = segments[t.part];
    if (segment == t.job.segment_count || (t.part > 0 && segments[t.part - 1] == segment))
        return;

    /* Once round in the GPU shape, where a block is as wide as the lanes. */
    const long block_end = min((t.block + 1) * t.job.block_size, t.job.width);
    for (long left = t.block * t.job.block_size; left < block_end;
         left += t.lane_count * VECTOR_SIZE) {
        const long column = left + t.lane, remaining = block_end - column;
        total carried = total_of(0);
        for (long part = t.part + t.rank;
             remaining > 0 && part < carry_count(&t) && segments[part] == segment;
             part += t.rank_count)
            carried = total_plus(carried, load_some(carry_row(&t, part) + column, remaining));

        const vector sum = sum_ranks(&t, sums, carried.sum);
        global value *to = t.output + segment * t.job.width + column;
        if (t.rank == 0 && remaining > 0)
            store_some(to, remaining, load_some(to, remaining) + sum);
    }
}
