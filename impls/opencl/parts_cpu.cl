/* The merge path in the CPU shape: a work-group is one work-item, which streams through its part
 * with vector loads. Loads may run past a segment, though never past the values. */
#ifndef GPU_SHAPE

enum {
    /* Values combined plainly before a total takes over: 32 in each lane. */
    PLAIN_VALUES = 32 * VECTOR_SIZE,
    /* From this length on, a segment is read as four streams: one does not saturate memory. */
    STREAMED_VALUES = 32 * PLAIN_VALUES,
    /* Rows combined plainly. From FAR_WIDTH on each row is a stream of its own, and a core can only
     * follow a few. */
    PLAIN_NEAR_ROWS = 32,
    PLAIN_FAR_ROWS = 4,
    FAR_WIDTH = 256,
};

static vector lift_at(const task *t, long position) {
    return lift_vector(&t->rule, vload8(0, t->values + position));
}

static vector stream_in(const task *t, long position, long bytes_ahead) {
    prefetch_at(t->values + position, bytes_ahead);
    return lift_at(t, position);
}

/* The same, where the values may run out within the vector. */
static vector stream_in_some(const task *t, long position, long bytes_ahead) {
    prefetch_at(t->values + position, bytes_ahead);
    return lift_vector(&t->rule, load_some(t->values + position, values_after(t, position)));
}

static vector combine_four(vector a, vector b, vector c, vector d) {
    return combine_vectors(combine_vectors(a, b), combine_vectors(c, d));
}

static partial combine_lanes(vector lanes) {
    lanes.lo = COMBINED(lanes.lo, lanes.hi);
    lanes.s01 = COMBINED(lanes.s01, lanes.s23);
    return combine(lanes.s0, lanes.s1);
}

/* Lane i combines lanes 2i and 2i + 1 of `a` followed by `b`. */
static vector combine_pairs(vector a, vector b) {
    return combine_vectors((vector)(a.even, b.even), (vector)(a.odd, b.odd));
}

/* A mask in place of a loop: short segments then cost no mispredicted branch. */
static vector keep_first(vector values, int count) {
    const lane_numbers is_kept = (lane_numbers)(0, 1, 2, 3, 4, 5, 6, 7) < (lane_numbers)count;
    return is_kept ? values : (vector)identity();
}

static vector reduce_few_values(const task *t, long begin, long end) {
    vector results = identity();
    for (; end - begin > VECTOR_SIZE; begin += VECTOR_SIZE)
        results = combine_vectors(results, stream_in(t, begin, PREFETCH_BYTES));
    const vector last = stream_in_some(t, begin, PREFETCH_BYTES);
    return combine_vectors(results, keep_first(last, end - begin));
}

COMPILED_ONCE vector reduce_many_values(const task *t, long begin, long end) {
    const long stream = end - begin < STREAMED_VALUES ? 0 : (end - begin) / 4 & -PLAIN_VALUES;
    total all = total_of(identity());
    for (long done = 0; done < stream; done += PLAIN_VALUES) {
        vector plain = identity();
        for (long at = begin + done; at < begin + done + PLAIN_VALUES; at += VECTOR_SIZE)
            plain = combine_vectors(plain, combine_four(lift_at(t, at), lift_at(t, at + stream),
                                                        lift_at(t, at + 2 * stream),
                                                        lift_at(t, at + 3 * stream)));
        all = total_plus(all, plain);
    }
    for (begin += 4 * stream; begin < end; begin += PLAIN_VALUES)
        all = total_plus(all, reduce_few_values(t, begin, min(begin + PLAIN_VALUES, end)));
    return all.result;
}

static partial reduce_values(const task *t, long begin, long end) {
    return combine_lanes(end - begin > PLAIN_VALUES ? reduce_many_values(t, begin, end)
                                                    : reduce_few_values(t, begin, end));
}

/* Finishes the eight segments from `first` on, which start at `row`, and returns their end; or -1
 * if their splits are invalid or the values are about to run out. All eight share one reduction
 * across lanes, as if each fitted a vector; those that do not are then done again. */
static long finish_eight_segments(const task *t, long first, long row, long limit) {
    long8 ends = (first + (long8)(1, 2, 3, 4, 5, 6, 7, 8)) * t->job.segment_length;
    if (t->job.boundaries == BY_SPLITS) {
        prefetch_at(t->indices + first, PREFETCH_BYTES);
        ends = vload8(0, t->indices + first + 1);
    }
    const long8 begins = (long8)(row, ends.s012, ends.s3456);
    if (lane_bits(ends < begins) || ends.s7 > limit || values_after(t, ends.s7) < VECTOR_SIZE)
        return -1;

    long bounds[9] = {row};
    vstore8(ends, 0, bounds + 1);
    vector loaded[8];
#pragma unroll
    for (int i = 0; i < 8; i++)
        loaded[i] = keep_first(stream_in(t, bounds[i], PREFETCH_BYTES), bounds[i + 1] - bounds[i]);
    const vector results = combine_pairs(
        combine_pairs(combine_pairs(loaded[0], loaded[1]), combine_pairs(loaded[2], loaded[3])),
        combine_pairs(combine_pairs(loaded[4], loaded[5]), combine_pairs(loaded[6], loaded[7])));
    vstore8(finish_vector(&t->rule, results, ends - begins), 0, t->output + first);

    for (uint longer = lane_bits(ends - begins > VECTOR_SIZE); longer; longer &= longer - 1) {
        const int i = first_lane(longer);
        const partial result = reduce_values(t, bounds[i], bounds[i + 1]);
        t->output[first + i] = finish(&t->rule, result, bounds[i + 1] - bounds[i]);
    }
    return ends.s7;
}

/* Goes on from `at` eight segments at a time, as far as that is possible. */
static cut finish_by_eights(const task *t, cut at, cut limit) {
    while (at.segment + 8 <= limit.segment) {
        const long end = finish_eight_segments(t, at.segment, at.row, limit.row);
        if (end < 0)
            break;
        at = (cut){at.segment + 8, end};
    }
    return at;
}

/* The vectors from `at` to `stop`, a row apart, where the values run out within the last ones. */
COMPILED_ONCE vector reduce_last_rows(const task *restrict t, long at, long stop) {
    vector results = identity();
    for (; at < stop; at += t->job.width)
        results = combine_vectors(results, stream_in_some(t, at, 0));
    return results;
}

/* Lanes beyond the last column hold values of the next row, and never reach the output. */
static vector reduce_few_rows(const task *t, long begin, long end, long column, long ahead) {
    const long width = t->job.width, stop = end * width + column;
    long at = begin * width + column;
    if (__builtin_expect(values_after(t, stop - width) < VECTOR_SIZE, 0))
        return reduce_last_rows(t, at, stop);
    vector results = identity();
    for (; at + 3 * width < stop; at += 4 * width) {
        const vector four =
            combine_four(stream_in(t, at, ahead), stream_in(t, at + width, ahead),
                         stream_in(t, at + 2 * width, ahead), stream_in(t, at + 3 * width, ahead));
        results = combine_vectors(results, four);
    }
    for (; at < stop; at += width)
        results = combine_vectors(results, stream_in(t, at, ahead));
    return results;
}

/* Reduces this block's columns of rows [begin, end), as reduce_segment() says. */
static void reduce_rows(const task *t, long segment, long begin, long end, global partial *carry) {
    const long left = first_column(t), width = min(t->job.block_size, t->job.width - left);
    const long plain_rows = t->job.width < FAR_WIDTH ? PLAIN_NEAR_ROWS : PLAIN_FAR_ROWS;
    const long ahead = max(plain_rows * t->job.width * (long)sizeof(stored), (long)PREFETCH_BYTES);
    global stored *output = t->output + segment * t->job.width + left;
    total totals[BLOCK_WIDTH / VECTOR_SIZE];
    long row = begin;
    do {
        const long next = min(row + plain_rows, end);
        for (long column = 0; column < width; column += VECTOR_SIZE) {
            total *kept = &totals[column / VECTOR_SIZE];
            const vector plain = __builtin_expect(gathers(t), 0)
                                     ? reduce_few_terms(t, row, next, left + column)
                                     : reduce_few_rows(t, row, next, left + column, ahead);
            const total all = row == begin ? total_of(plain) : total_plus(*kept, plain);
            if (next < end)
                *kept = all;
            else if (__builtin_expect(carry != 0, 0))
                vstore8(all.result, 0, carry + left + column);
            else
                finish_some(&t->rule, all.result, end - begin, output + column, width - column);
        }
        row = next;
    } while (row < end);
}

static bool has_single_values(const task *t) {
    return t->job.width == 1 && !gathers(t);
}

/* Finishes a segment from rows [begin, end), or leaves their partials in `carry` if there is one.
 */
static void reduce_segment(const task *t, long segment, long begin, long end,
                           global partial *carry) {
    if (!has_single_values(t)) {
        reduce_rows(t, segment, begin, end, carry);
        return;
    }
    const partial result = reduce_values(t, begin, end);
    if (carry)
        *carry = result;
    else
        t->output[segment] = finish(&t->rule, result, end - begin);
}

/* The end of the segment that goes on from `at`. It is in [at.row, limit] whatever the indices. */
static long segment_end(const task *t, cut at, long limit, bool *valid) {
    if (t->job.boundaries == BY_SPLITS)
        return ragged_end(t, at.segment, at.row, limit, valid);
    if (t->job.boundaries == BY_LENGTH)
        return axis_end(t, at.segment);
    return sorted_end(t, at.segment, at.row, limit, valid);
}

/* The checks that remain once a part's last whole segment has ended at `row`. */
static bool is_rest_valid(const task *t, long row, cut end) {
    if (t->job.boundaries == BY_SPLITS)
        return !is_last_part(t) || ragged_covers_all_rows(t);
    return t->job.boundaries == BY_LENGTH || sorted_takes_all(t, end.segment, row, end.row);
}

/* Head, whole segments and tail share one call of reduce_segment(). A compiler inlines it, and each
 * further copy would lengthen the first call of every dtype. */
COMPILED_ONCE void reduce_part(const task *restrict t) {
    const span part = find_part(t);
    bool valid = true;
    for (cut at = part.begin; at.segment <= part.end.segment;) {
        global partial *carry = 0;
        long end = part.end.row;
        if (at.segment < part.end.segment) {
            end = segment_end(t, at, part.end.row, &valid);
            if (is_head(t, part, at.segment))
                carry = leave_head(t, end);
        } else {
            valid &= is_rest_valid(t, at.row, part.end);
            if (is_last_part(t))
                break;
            carry = leave_tail(t, at.segment, at.row);
        }
        reduce_segment(t, at.segment, at.row, end, carry);

        at = (cut){at.segment + 1, end};
        if (at.segment == part.begin.segment + 1 && has_single_values(t) && !has_ids(t))
            at = finish_by_eights(t, at, part.end);
    }
    report_validity(t, valid);
}

KERNEL void reduce_parts(PARAMETERS) {
    const task t = task_of(ARGUMENTS);
    reduce_part(&t);
}

#endif
