/* [outer, n, inner] summed over n is `outer` segments of n rows each, `inner` wide, so their ends
 * are multiples of n (segments_tmpl.c does the rest). */
#include "segments.h"
#include "tasks.h"

static segsum_cut cut(const segsum_call *call, int64_t step) {
    return segsum_cut_even(call->segment_length, step);
}

static bool read_tile(const segsum_call *call, segsum_cut from, int64_t row_count, tile *next) {
    (void)row_count;
    /* A length that does not fit belongs to a tile of one segment, which is put right below. */
    const uint32_t length = (uint32_t)call->segment_length;
    const int64_t rows_before = from.row - from.segment * call->segment_length;
    uint32_t start = (uint32_t)-rows_before;
    for (int i = 0; i < TILE_SEGMENTS; i++, start += length) {
        next->starts[i] = (int32_t)start;
        next->lengths[i] = (int32_t)length;
    }
    if (rows_before > 0) {
        next->starts[0] = 0;
        next->lengths[0] = (int32_t)(call->segment_length - rows_before);
    }
    return true;
}

typedef struct {
    const segsum_call *call;
    int64_t batched_count, task_count;
} short_axis;

/* LANES segments of `length` values each. Overshoots by less than a vector. */
ALWAYS_INLINE vector sum_batch(const segsum_value *values, int length) {
    const int whole = (length - 1) & -LANES;
    vector sums[LANES];
    for (int i = 0; i < LANES; i++)
        sums[i] = load_masked(values + i * length + whole, 0, length - whole);
    for (int at = 0; at < whole; at += LANES)
        for (int i = 0; i < LANES; i++)
            sums[i] += load(values + i * length + at);
    return sum_each(sums);
}

/* Whole batches in segments [begin, end), the last overlapping its neighbour as need be. */
static void sum_batches(const segsum_call *call, int64_t begin, int64_t end, int64_t limit) {
    const segsum_value *values = segsum_address(call->values);
    segsum_value *output = segsum_address(call->output);
    for (; begin < end; begin += LANES) {
        const int64_t first = smaller(begin, limit - LANES);
        store(output + first,
              sum_batch(values + first * call->segment_length, (int)call->segment_length));
    }
}

/* A segment's sum is the same in any lane of any batch, so alignment changes no bit. */
static bool sum_short_axis(const void *context, int64_t index) {
    const short_axis *work = context;
    const segsum_value *values = segsum_address(work->call->values);
    segsum_value *output = segsum_address(work->call->output);
    const int length = (int)work->call->segment_length;
    const bool is_uncached = work->call->output->bytes >= UNCACHED_OUTPUT_BYTES;
    const int64_t begin = work->batched_count * index / work->task_count;
    const int64_t end = work->batched_count * (index + 1) / work->task_count;
    const int64_t aligned =
        begin + (int64_t)(-(uintptr_t)(output + begin) % CACHE_LINE_BYTES) / SEGSUM_VALUE_SIZE;
    const int64_t share = (end - aligned) / (STREAM_COUNT * LINE_WIDTH) * LINE_WIDTH;

    sum_batches(work->call, begin, aligned, end);
    for (int64_t line = aligned; line < aligned + share; line += LINE_WIDTH)
        for (int64_t first = line; first < line + STREAM_COUNT * share; first += share)
            for (int64_t at = first; at < first + LINE_WIDTH; at += LANES) {
                prefetch_span(values + at * length, length * VECTOR_BYTES, STREAM_PREFETCH_BYTES);
                const vector sums = sum_batch(values + at * length, length);
                if (is_uncached)
                    store_uncached(output + at, sums);
                else
                    store(output + at, sums);
            }
    finish_uncached_stores();
    sum_batches(work->call, aligned + STREAM_COUNT * share, end, end);
    return true;
}

segsum_status TIERED(axis)(const segsum_call *call, int thread_count) {
    static const boundaries evenly = {cut, read_tile};
    const int64_t length = call->segment_length;
    if (call->width > 1 || length == 0 || length > SHORT_AXIS ||
        call->segment_count < TILE_SEGMENTS)
        return TIERED(sum_segments)(call, &evenly, thread_count);

    const int threads = threads_for((int64_t)call->values->bytes, thread_count);
    const int64_t batched_count = call->segment_count - LANES;
    const short_axis work = {call, batched_count, smaller(threads, batched_count / LINE_WIDTH)};
    run_tasks(sum_short_axis, &work, work.task_count, threads);

    const segsum_value *values = segsum_address(call->values);
    segsum_value *output = segsum_address(call->output);
    for (int64_t segment = batched_count; segment < call->segment_count; segment++) {
        output[segment] = 0;
        for (int64_t i = 0; i < length; i++)
            output[segment] += values[segment * length + i];
    }
    return SEGSUM_OK;
}
