/* [outer, n, inner] summed over n is `outer` segments of n rows each, `inner` wide, so their ends
 * are multiples of n (segments_tmpl.c does the rest).
 *
 * A short last axis is the exception. Its segments cost so little that tiles would be most of the
 * work, and its output is a large share of the traffic. */
#include "segments.h"
#include "tasks.h"

static segsum_cut cut(const segsum_call *call, int64_t step) {
    return segsum_cut_even(call->segment_length, step);
}

/* Counts modulo 2^32: only the first segment, which starts before the tile, can be that long. */
static bool read_tile(const segsum_call *call, segsum_cut from, int64_t row_count, tile *next) {
    (void)row_count;
    const uint32_t length = (uint32_t)call->segment_length;
    const uint32_t rows_before = (uint32_t)(from.row - from.segment * call->segment_length);
    for (uint32_t i = 0; i < TILE_SEGMENTS; i++) {
        next->starts[i] = (int32_t)(i * length - rows_before);
        next->lengths[i] = (int32_t)length;
    }
    next->starts[0] = 0;
    next->lengths[0] = (int32_t)(length - rows_before);
    return true;
}

typedef struct {
    const segsum_value *values;
    segsum_value *output;
    int length;
    int64_t segment_count, task_count;
    bool skips_cache;
} short_axis;

/* The sums of LANES segments. Overshoots the last by less than a vector. */
ALWAYS_INLINE vector sum_batch(const segsum_value *values, int length) {
    const int whole = (length - 1) / LANES * LANES;
    vector sums[LANES];
    for (int i = 0; i < LANES; i++)
        sums[i] = load_masked(values + i * length + whole, 0, length - whole);
    for (int at = 0; at < whole; at += LANES)
        for (int i = 0; i < LANES; i++)
            sums[i] += load(values + i * length + at);
    return sum_each(sums);
}

/* A segment's sum is the same in any lane of any batch. So batches may start where the output is
 * aligned, and two more that overlap them cover the ends, without changing a bit. */
static bool sum_batches(const void *context, int64_t index) {
    const short_axis work = *(const short_axis *)context;
    const int64_t first = work.segment_count * index / work.task_count;
    const int64_t last = work.segment_count * (index + 1) / work.task_count - LANES;

    for (int64_t at = first + values_to_alignment(work.output + first); at <= last; at += LANES) {
        const segsum_value *values = work.values + at * work.length;
        prefetch_span(values, work.length * VECTOR_BYTES, PREFETCH_BYTES);
        const vector sums = sum_batch(values, work.length);
        if (work.skips_cache)
            store_uncached(work.output + at, sums);
        else
            store(work.output + at, sums);
    }
    finish_uncached_stores();
    store(work.output + first, sum_batch(work.values + first * work.length, work.length));
    store(work.output + last, sum_batch(work.values + last * work.length, work.length));
    return true;
}

static void sum_short_axis(const segsum_call *call, int thread_count) {
    /* The last segments leave no room to overshoot. */
    const int64_t batched_count = call->segment_count - LANES;
    const int threads = threads_for((int64_t)call->values->bytes, thread_count);
    const short_axis work = {
        .values = segsum_address(call->values),
        .output = segsum_address(call->output),
        .length = (int)call->segment_length,
        .segment_count = batched_count,
        .task_count = smaller(threads, batched_count / LANES),
        .skips_cache = call->output->bytes >= UNCACHED_OUTPUT_BYTES,
    };
    run_tasks(sum_batches, &work, work.task_count, threads);

    for (int64_t segment = batched_count; segment < call->segment_count; segment++) {
        segsum_value sum = 0;
        for (int i = 0; i < work.length; i++)
            sum += work.values[segment * work.length + i];
        work.output[segment] = sum;
    }
}

segsum_status TIERED(axis)(const segsum_call *call, int thread_count) {
    static const boundaries evenly = {cut, read_tile};
    const bool is_short = call->segment_length > 0 && call->segment_length <= SHORT_AXIS;
    if (call->width > 1 || !is_short || call->segment_count < 2 * LANES)
        return TIERED(sum_segments)(call, &evenly, thread_count);
    sum_short_axis(call, thread_count);
    return SEGSUM_OK;
}
