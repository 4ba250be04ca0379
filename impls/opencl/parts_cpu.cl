/* The contiguous sum in the CPU shape: a work-group is one work-item, which streams through its
 * part with vector loads. Loads may run past a segment, though never past the values. */
#ifndef GPU_SHAPE

enum {
    /* Values added plainly before a total takes over: 32 in each lane. */
    PLAIN_VALUES = 32 * VECTOR_SIZE,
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

static value sum_lanes(vector lanes) {
    lanes.lo += lanes.hi;
    lanes.s01 += lanes.s23;
    return lanes.s0 + lanes.s1;
}

/* The last load is masked, not looped over: short segments then cost no mispredicted branch. */
static vector sum_few_values(const task *t, long begin, long end) {
    vector sums = 0;
    for (; end - begin > VECTOR_SIZE; begin += VECTOR_SIZE)
        sums += vload8(0, t->values + begin);
    const lane_numbers lanes = (lane_numbers)(0, 1, 2, 3, 4, 5, 6, 7);
    const vector last = load_some(t->values + begin, values_after(t, begin));
    return sums + (lanes < (lane_numbers)(end - begin) ? last : (vector)0);
}

static value sum_values(const task *t, long begin, long end) {
    total sums = total_of(0);
    for (; end - begin > PLAIN_VALUES; begin += PLAIN_VALUES) {
        vector plain = 0;
        for (int i = 0; i < PLAIN_VALUES; i += VECTOR_SIZE)
            plain += vload8(0, t->values + begin + i);
        sums = total_plus(sums, plain);
    }
    return sum_lanes(sums.sum + sum_few_values(t, begin, end));
}

/* Lanes beyond the last column hold values of the next row, and are never stored. */
static vector sum_few_rows(const task *t, long begin, long end, long column) {
    const long stride = t->job.values_stride, stop = end * stride + column;
    long position = begin * stride + column;
    vector sums = 0;
    if (values_after(t, stop - stride) >= VECTOR_SIZE) {
        for (; position + 3 * stride < stop; position += 4 * stride) {
            global const value *from = t->values + position;
            sums += (vload8(0, from) + vload8(0, from + stride)) +
                    (vload8(0, from + 2 * stride) + vload8(0, from + 3 * stride));
        }
    }
    for (; position < stop; position += stride)
        sums += load_some(t->values + position, values_after(t, position));
    return sums;
}

/* Sums this block's columns of rows [begin, end) into the row at `to`. */
static void sum_rows(const task *t, long begin, long end, global value *to) {
    const long left = first_column(t), width = min(t->job.block_size, t->job.width - left);
    const long plain_rows = t->job.width < FAR_WIDTH ? PLAIN_NEAR_ROWS : PLAIN_FAR_ROWS;
    total totals[BLOCK_WIDTH / VECTOR_SIZE];
    long row = begin;
    do {
        const long next = min(row + plain_rows, end);
        for (long column = 0; column < width; column += VECTOR_SIZE) {
            total *kept = &totals[column / VECTOR_SIZE];
            const vector plain = sum_few_rows(t, row, next, left + column);
            const total sums = row == begin ? total_of(plain) : total_plus(*kept, plain);
            if (next < end)
                *kept = sums;
            else
                store_some(to + left + column, width - column, sums.sum);
        }
        row = next;
    } while (row < end);
}

KERNEL void sum_parts(PARAMETERS) {
    const task t = task_of(ARGUMENTS);
    const span part = find_part(&t);
    bool valid = true;
    long row = part.begin.row;

    if (t.job.values_stride == 1) {
        for (long segment = part.begin.segment; segment < part.end.segment; segment++) {
            const long end = segment_end(&t, segment, row, part.end.row, &valid);
            t.output[segment] = sum_values(&t, row, end);
            row = end;
        }
        if (begin_carry(&t, part.end.segment))
            *carry_row(&t, t.part) = sum_values(&t, row, part.end.row);
    } else {
        for (long segment = part.begin.segment; segment < part.end.segment; segment++) {
            const long end = segment_end(&t, segment, row, part.end.row, &valid);
            sum_rows(&t, row, end, t.output + segment * t.job.width);
            row = end;
        }
        if (begin_carry(&t, part.end.segment))
            sum_rows(&t, row, part.end.row, carry_row(&t, t.part));
    }
    report_validity(&t, valid && is_rest_valid(&t, row, part.end));
}

#endif
