/* A segment that crosses cuts is a run of carries and then one head. The core that left the head
 * combines them and finishes the segment, so it is rounded once and has a single writer.
 *
 * A barrier reaches only one cluster. So a cluster's first and last segments go to the workspace,
 * as its own head and carry, and a second launch does the same again with those. */
#include "carries.h"

#include "indices.h"

typedef struct {
    segsum_xpu_core *core;
    const merge_job *job;
    segsum_xpu_address ends;    /* in shared memory */
    segsum_xpu_address scratch; /* a unit of local memory */
} joiner;

static segsum_xpu_address carry_of(const merge_job *job, segsum_xpu_address ends, int64_t index) {
    return head_of(job, ends, index) + ends_bytes(job) / 2;
}

/* `end` is a head or a carry. */
static segsum_xpu_address label_address(const merge_job *job, segsum_xpu_address end) {
    return end + ends_bytes(job) / 2 - LABEL_BYTES;
}

static void store_label(const joiner *self, segsum_xpu_address end, label value) {
    const segsum_xpu_address address = label_address(self->job, end);
    store_index(self->core, address + offsetof(label, segment), value.segment);
    store_index(self->core, address + offsetof(label, row), value.row);
}

static int64_t segment_of(const joiner *self, segsum_xpu_address end) {
    return load_index(self->core, label_address(self->job, end) + offsetof(label, segment));
}

static int64_t row_of(const joiner *self, segsum_xpu_address end) {
    return load_index(self->core, label_address(self->job, end) + offsetof(label, row));
}

static int64_t columns_in(const merge_job *job, int64_t segment) {
    return columns_of(job->strips, segment / job->call->segment_count);
}

/* The carries of `segment` that the parts just before part `index` left. */
static chip_rows run_before(const joiner *self, int64_t index, int64_t segment) {
    const merge_job *job = self->job;
    int64_t first = index;
    while (first > 0 && segment_of(self, carry_of(job, self->ends, first - 1)) == segment)
        first--;
    return (chip_rows){carry_of(job, self->ends, first), ends_bytes(job), index - first,
                       columns_in(job, segment)};
}

/* Writes the segment that ends in the head of part `index`. */
static void finish_head(const joiner *self, int64_t index, int64_t segment) {
    const merge_job *job = self->job;
    const int64_t segment_count = job->call->segment_count;
    const segsum_xpu_address head = head_of(job, self->ends, index);
    const chip_rows run = run_before(self, index, segment);
    const int64_t term_count = row_of(self, head) - row_of(self, run.address);
    job->arithmetic->combine(self->core, job->call, head, run,
                             as_output(self->scratch, term_count));

    const global_rows output =
        strip_of(job->output, job->arithmetic->stored_bytes, job->strips, segment / segment_count);
    segsum_xpu_copy(self->core, row_address(output, segment % segment_count), self->scratch,
                    output.bytes);
}

/* Combines `end` with the run before it, and saves that to `saved` with the label of `labelled`. */
static void save_run(const joiner *self, segsum_xpu_address end, chip_rows run,
                     segsum_xpu_address labelled, segsum_xpu_address saved) {
    const merge_job *job = self->job;
    job->arithmetic->combine(self->core, job->call, end, run, as_partials(self->scratch));
    segsum_xpu_copy_async(self->core, saved, self->scratch,
                          run.columns * job->arithmetic->partial_bytes);
    segsum_xpu_copy_async(self->core, label_address(job, saved), label_address(job, labelled),
                          LABEL_BYTES);
    segsum_xpu_fence(self->core);
}

void join_cores(part *own, segsum_xpu_address ends, part_ends labels) {
    segsum_xpu_core *core = own->core;
    const merge_job *job = own->job;
    const joiner self = {core, job, ends, own->scratch};
    const segsum_xpu_address carry = carry_of(job, ends, core->index);
    if (launched_cores(core) == 1) { /* it has finished every segment */
        segsum_xpu_fence(core);
        return;
    }
    store_label(&self, own->head, labels.head);
    store_label(&self, carry, labels.carry);
    job->arithmetic->take_total(core, job->call, &own->total, columns_in(job, labels.carry.segment),
                                as_partials(carry));
    segsum_xpu_fence(core);
    segsum_xpu_barrier(core);

    if (own->has_head) {
        const int64_t segment = labels.head.segment;
        const bool is_clusters_head =
            core->cluster > 0 && segment == segment_of(&self, head_of(job, ends, 0));
        if (is_clusters_head)
            save_run(&self, own->head, run_before(&self, core->index, segment), own->head,
                     head_of(job, SEGSUM_XPU_WORKSPACE, core->cluster));
        else
            finish_head(&self, core->index, segment);
    }
    if (core->cluster_count > 1 && core->index == core->core_count - 1) {
        const chip_rows run = run_before(&self, core->index, labels.carry.segment);
        save_run(&self, carry, run, run.address,
                 carry_of(job, SEGSUM_XPU_WORKSPACE, core->cluster));
    }
}

void join_clusters(segsum_xpu_core *core, const void *arguments) {
    const merge_job *job = arguments;
    const int64_t bytes = job->cluster_count * ends_bytes(job);
    const segsum_xpu_address ends = segsum_xpu_shared(core, "carries", bytes);
    const joiner self = {core, job, ends, segsum_xpu_local(core, "segment", job->unit)};
    if (core->index == 0)
        segsum_xpu_copy(core, ends, SEGSUM_XPU_WORKSPACE, bytes);
    segsum_xpu_barrier(core);

    /* A cluster has a head if it ends in another segment than the cluster before it. */
    for (int64_t i = 1 + core->index; i < job->cluster_count; i += core->core_count) {
        const int64_t segment = segment_of(&self, carry_of(job, ends, i - 1));
        if (segment != segment_of(&self, carry_of(job, ends, i)))
            finish_head(&self, i, segment);
    }
}
