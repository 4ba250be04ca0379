/* The contiguous sum in the CPU shape: a work-group is one work-item, which streams through its
 * part with vector loads. Loads may run past a segment, though never past the values. */
#ifndef GPU_SHAPE

enum {
    /* Values added plainly before a total takes over: 32 in each lane. */
    PLAIN_VALUES = 32 * VECTOR_SIZE,
    /* From this length on, a segment is read as four streams: one does not saturate memory. */
    STREAMED_VALUES = 32 * PLAIN_VALUES,
    /* Rows added plainly. From FAR_WIDTH on each row is a stream of its own, and a core can only
     * follow a few. */
    PLAIN_NEAR_ROWS = 32,
    PLAIN_FAR_ROWS = 4,
    FAR_WIDTH = 256,
};

#if VALUE_SIZE == 4
typedef int8 lane_numbers;
#else
typedef long8 lane_numbers;
#endif

static long values_after(const task *t, long position) {
    return t->job.values.bytes / VALUE_SIZE - position;
}

static vector stream_in(global const value *from, long bytes_ahead) {
    prefetch_at(from, bytes_ahead);
    return vload8(0, from);
}

static value sum_lanes(vector lanes) {
    lanes.lo += lanes.hi;
    lanes.s01 += lanes.s23;
    return lanes.s0 + lanes.s1;
}

/* Lane i gets the sum of lanes 2i and 2i + 1 of `a` followed by `b`. */
static vector sum_pairs(vector a, vector b) {
    return (vector)(a.even, b.even) + (vector)(a.odd, b.odd);
}

/* A mask in place of a loop: short segments then cost no mispredicted branch. */
static vector keep_first(vector values, int count) {
    return (lane_numbers)(0, 1, 2, 3, 4, 5, 6, 7) < (lane_numbers)count ? values : (vector)0;
}

static vector sum_few_values(const task *t, long begin, long end) {
    vector sums = 0;
    for (; end - begin > VECTOR_SIZE; begin += VECTOR_SIZE)
        sums += stream_in(t->values + begin, PREFETCH_BYTES);
    prefetch_at(t->values + begin, PREFETCH_BYTES);
    return sums + keep_first(load_some(t->values + begin, values_after(t, begin)), end - begin);
}

static vector sum_many_values(const task *t, long begin, long end) {
    const long stream = end - begin < STREAMED_VALUES ? 0 : (end - begin) / 4 & -PLAIN_VALUES;
    total sums = total_of(0);
    for (long done = 0; done < stream; done += PLAIN_VALUES) {
        global const value *from = t->values + begin + done;
        vector plain = 0;
        for (int i = 0; i < PLAIN_VALUES; i += VECTOR_SIZE)
            plain += (vload8(0, from + i) + vload8(0, from + stream + i)) +
                     (vload8(0, from + 2 * stream + i) + vload8(0, from + 3 * stream + i));
        sums = total_plus(sums, plain);
    }
    for (begin += 4 * stream; begin < end; begin += PLAIN_VALUES)
        sums = total_plus(sums, sum_few_values(t, begin, min(begin + PLAIN_VALUES, end)));
    return sums.sum;
}

static value sum_values(const task *t, long begin, long end) {
    return sum_lanes(end - begin > PLAIN_VALUES ? sum_many_values(t, begin, end)
                                                : sum_few_values(t, begin, end));
}

/* Writes the eight segments from `first` on, which start at `row`, and returns their end; or -1 if
 * their splits are invalid or the values are about to run out. All eight share one reduction across
 * lanes, as if each fitted a vector; those that do not are then summed again. */
static long sum_eight_segments(const task *t, long first, long row, long limit) {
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
    vector rows[8];
#pragma unroll
    for (int i = 0; i < 8; i++)
        rows[i] =
            keep_first(stream_in(t->values + bounds[i], PREFETCH_BYTES), bounds[i + 1] - bounds[i]);
    vstore8(sum_pairs(sum_pairs(sum_pairs(rows[0], rows[1]), sum_pairs(rows[2], rows[3])),
                      sum_pairs(sum_pairs(rows[4], rows[5]), sum_pairs(rows[6], rows[7]))),
            0, t->output + first);

    for (uint longer = lane_bits(ends - begins > VECTOR_SIZE); longer; longer &= longer - 1) {
        const int i = first_lane(longer);
        t->output[first + i] = sum_values(t, bounds[i], bounds[i + 1]);
    }
    return ends.s7;
}

/* Lanes beyond the last column hold values of the next row, and are never stored. */
static vector sum_few_rows(const task *t, long begin, long end, long column, long ahead) {
    const long stride = t->job.values_stride, stop = end * stride + column;
    long position = begin * stride + column;
    vector sums = 0;
    if (values_after(t, stop - stride) >= VECTOR_SIZE) {
        for (; position + 3 * stride < stop; position += 4 * stride) {
            global const value *from = t->values + position;
            sums += (stream_in(from, ahead) + stream_in(from + stride, ahead)) +
                    (stream_in(from + 2 * stride, ahead) + stream_in(from + 3 * stride, ahead));
        }
    }
    for (; position < stop; position += stride) {
        prefetch_at(t->values + position, ahead);
        sums += load_some(t->values + position, values_after(t, position));
    }
    return sums;
}

/* Sums this block's columns of rows [begin, end) into the row at `to`. */
static void sum_rows(const task *t, long begin, long end, global value *to) {
    const long left = first_column(t), width = min(t->job.block_size, t->job.width - left);
    const long plain_rows = t->job.width < FAR_WIDTH ? PLAIN_NEAR_ROWS : PLAIN_FAR_ROWS;
    const long ahead = max(plain_rows * t->job.values_stride * VALUE_SIZE, (long)PREFETCH_BYTES);
    total totals[BLOCK_WIDTH / VECTOR_SIZE];
    long row = begin;
    do {
        const long next = min(row + plain_rows, end);
        for (long column = 0; column < width; column += VECTOR_SIZE) {
            total *kept = &totals[column / VECTOR_SIZE];
            const vector plain = sum_few_rows(t, row, next, left + column, ahead);
            const total sums = row == begin ? total_of(plain) : total_plus(*kept, plain);
            if (next < end)
                *kept = sums;
            else
                store_some(to + left + column, width - column, sums.sum);
        }
        row = next;
    } while (row < end);
}

static void sum_segment(const task *t, long begin, long end, global value *to) {
    if (t->job.values_stride == 1)
        *to = sum_values(t, begin, end);
    else
        sum_rows(t, begin, end, to);
}

KERNEL void sum_parts(PARAMETERS) {
    const task t = task_of(ARGUMENTS);
    const span part = find_part(&t);
    long segment = part.begin.segment, row = part.begin.row;

    const bool has_ids = t.job.boundaries != BY_SPLITS && t.job.boundaries != BY_LENGTH;
    for (; t.job.values_stride == 1 && !has_ids && segment + 8 <= part.end.segment; segment += 8) {
        const long end = sum_eight_segments(&t, segment, row, part.end.row);
        if (end < 0)
            break;
        row = end;
    }
    bool valid = true;
    for (; segment < part.end.segment; segment++) {
        const long end = segment_end(&t, segment, row, part.end.row, &valid);
        sum_segment(&t, row, end, t.output + segment * t.job.width);
        row = end;
    }
    if (begin_carry(&t, segment))
        sum_segment(&t, row, part.end.row, carry_row(&t, t.part));
    report_validity(&t, valid && is_rest_valid(&t, row, part.end));
}

#endif
