#include "partition.h"

#include <segsum/sdk/dispatch.h>
#include <segsum/sdk/merge_path.h>

static int64_t index_bytes(const segsum_call *call) {
    const int64_t count = call->kernel == SEGSUM_AXIS     ? 0
                          : call->kernel == SEGSUM_RAGGED ? call->segment_count
                                                          : call->row_count;
    return count * (int64_t)sizeof(int64_t);
}

/* A power of two, which the usual thread counts divide. */
static int64_t task_count_for(int64_t bytes) {
    int64_t count = 1;
    while (count * count * 2 <= bytes / TASK_SCALE_BYTES)
        count *= 2;
    return count;
}

segment_partition partition_segments(const segsum_call *call) {
    const int64_t element_bytes = (int64_t)segsum_element_size(call->dtype);
    const int64_t row_bytes = call->width * element_bytes;
    const int64_t steps = call->row_count + call->segment_count;
    segment_partition cut = {
        .bytes = steps * row_bytes + index_bytes(call),
        .part_count = 1,
        .part_steps = steps,
        .slab_count = 1,
        .slab_width = call->width,
        .has_wide_rows = row_bytes > WIDE_ROW_BYTES,
        .workspace = 2 * sizeof(segsum_cut),
    };
    if (cut.bytes < TASK_SCALE_BYTES)
        return cut;

    if (cut.has_wide_rows) {
        const int64_t line = CACHE_LINE_BYTES / element_bytes;
        cut.slab_width = divide_up(call->width, divide_up(row_bytes, SLAB_BYTES) * line) * line;
        cut.slab_count = divide_up(call->width, cut.slab_width);
    }
    const int64_t wanted = divide_up(task_count_for(cut.bytes), cut.slab_count);
    const int64_t max_steps = cut.has_wide_rows ? BLOCK_ROWS : MAX_PART_STEPS;
    cut.part_count =
        larger(smaller(wanted, divide_up(steps, MIN_PART_STEPS)), divide_up(steps, max_steps));
    cut.part_steps = divide_up(steps, cut.part_count);
    cut.workspace += (size_t)(cut.part_count - 1) * (sizeof(segsum_cut) + (size_t)row_bytes);
    return cut;
}

unsorted_partition partition_unsorted(const segsum_call *call, int thread_count) {
    const int64_t element_bytes = (int64_t)segsum_element_size(call->dtype);
    const int64_t input_bytes = call->row_count * call->width * element_bytes + index_bytes(call);
    const int64_t output_bytes = call->segment_count * call->width * element_bytes;
    /* A spare line, so that neither a thread nor its prefetcher touches a neighbour's copy. */
    const int64_t copy_bytes = (divide_up(output_bytes, CACHE_LINE_BYTES) + 1) * CACHE_LINE_BYTES;
    const int64_t threads = threads_for(input_bytes + output_bytes, thread_count);
    const int64_t copy_count = smaller(threads, 1 + input_bytes / COPY_BUDGET_DIVISOR / copy_bytes);
    return (unsorted_partition){
        .copy_count = copy_count,
        .owner_count = smaller(threads / copy_count, call->segment_count),
        .copy_stride = copy_bytes / element_bytes,
        .workspace = (size_t)((copy_count - 1) * copy_bytes),
    };
}
