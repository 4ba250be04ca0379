/* Each part leaves one carry, in order, so a segment's carries form a run. The first part after the
 * run is the one that wrote the segment, and it adds the run to its own output: no two cores write
 * the same bytes. A barrier reaches only one cluster, so the cluster's last run goes to the
 * workspace as the cluster's carry, and a second launch does the same again with those. */
#include "carries.h"
#include "indices.h"

static int64_t key_of(segsum_xpu_core *core, const contiguous_job *job, segsum_xpu_address carries,
                      int64_t index) {
    return load_index(core, carries + index * carry_bytes(job));
}

/* Adds the run of carries that ends with number `last` to the `bytes` at `strip`. */
static void add_run(segsum_xpu_core *core, const contiguous_job *job, segsum_xpu_address carries,
                    int64_t last, segsum_xpu_address strip, int64_t bytes) {
    const int64_t key = key_of(core, job, carries, last);
    int64_t first = last;
    while (first > 0 && key_of(core, job, carries, first - 1) == key)
        first--;
    for (int64_t left = 0; left < bytes; left += VECTOR_BYTES) {
        vector_total total = {.sum = load_lanes(core, strip + left, bytes - left)};
        for (int64_t i = first; i <= last; i++) {
            const segsum_xpu_address values = carries + i * carry_bytes(job) + VECTOR_BYTES;
            total_add(core, &total, load_lanes(core, values + left, bytes - left));
        }
        store_lanes(core, strip + left, total_value(core, total), bytes - left);
    }
}

/* If a run ends just before carry `index`, adds it to its segment in the output. */
static void settle_run(segsum_xpu_core *core, const contiguous_job *job, segsum_xpu_address carries,
                       int64_t index, segsum_xpu_address scratch) {
    if (index == 0)
        return;
    const int64_t key = key_of(core, job, carries, index - 1);
    if (key == NO_KEY || key == key_of(core, job, carries, index))
        return;
    const int64_t segment_count = job->call->segment_count;
    if (key == job->strips.count * segment_count) /* past the end: only beside an invalid part */
        return;
    const global_rows output = strip_of(SEGSUM_XPU_OUTPUT, job->strips, key / segment_count);
    const segsum_xpu_address segment = output.address + key % segment_count * output.pitch;
    segsum_xpu_copy(core, scratch, segment, output.bytes);
    add_run(core, job, carries, index - 1, scratch, output.bytes);
    segsum_xpu_copy(core, segment, scratch, output.bytes);
}

void SEGSUM_TYPED(combine_cores)(const part *self, segsum_xpu_address carries) {
    segsum_xpu_core *core = self->core;
    const contiguous_job *job = self->job;
    segsum_xpu_barrier(core);
    settle_run(core, job, carries, core->index, self->scratch);
    if (core->cluster_count == 1 || core->index != core->core_count - 1)
        return;

    const int64_t value_bytes = carry_bytes(job) - VECTOR_BYTES;
    const segsum_xpu_address saved = SEGSUM_XPU_WORKSPACE + core->cluster * carry_bytes(job);
    for (int64_t left = 0; left < value_bytes; left += VECTOR_BYTES)
        store_lanes(core, self->scratch + left, ZEROS, VECTOR_BYTES);
    add_run(core, job, carries, core->index, self->scratch, value_bytes);
    segsum_xpu_copy_async(core, saved, carries + core->index * carry_bytes(job), VECTOR_BYTES);
    segsum_xpu_copy_async(core, saved + VECTOR_BYTES, self->scratch, value_bytes);
    segsum_xpu_fence(core);
}

void SEGSUM_TYPED(combine_clusters)(segsum_xpu_core *core, const void *arguments) {
    const contiguous_job *job = arguments;
    const int64_t bytes = job->cluster_count * carry_bytes(job);
    const segsum_xpu_address carries = segsum_xpu_shared(core, "carries", bytes);
    const segsum_xpu_address scratch = segsum_xpu_local(core, "segment", job->unit);
    if (core->index == 0)
        segsum_xpu_copy(core, carries, SEGSUM_XPU_WORKSPACE, bytes);
    segsum_xpu_barrier(core);
    for (int64_t i = core->index; i < job->cluster_count; i += core->core_count)
        settle_run(core, job, carries, i, scratch);
}
