/* Rows and segments are cut together (merge path), strip after strip, into one equal part for each
 * core: a part costs the same whether it holds one giant segment or a million empty ones. A core
 * streams its values, indices and output through local memory, and leaves the two segments at its
 * ends to carries.c. Only the sizes and the machine decide the order of the additions, so every run
 * gives the same bits. */
#include "merge_path.h"

#include "carries.h"

enum {
    /* The address arithmetic, masks and branches around one segment's vector operations. */
    OPERATIONS_PER_SEGMENT = 8,
    /* Weighted rows are added one by one however narrow, so they need a limit of their own on the
     * additions in a row (see LARGEST_UNIT). */
    MOST_WEIGHTED_ROWS = 128,
};

/* The next rows, up to `end` or to the end of their tile. */
static chip_rows next_rows(part *self, int64_t end) {
    chip_rows rows = {.pitch = self->values.pitch, .columns = self->columns};
    if (self->row == end)
        return rows;
    rows.address = stream_read(&self->values, self->row);
    rows.count = smaller(end, self->values.end) - self->row;
    if (self->job->has_weights) {
        rows.weights = stream_read(&self->weights, self->row);
        rows.count =
            smaller(smaller(rows.count, self->weights.end - self->row), MOST_WEIGHTED_ROWS);
    }
    return rows;
}

void add_rows(part *self, int64_t end) {
    while (self->row < end) {
        const chip_rows rows = next_rows(self, end);
        self->job->arithmetic->add_to_total(self->core, self->job->call, rows, &self->total);
        self->row += rows.count;
    }
}

static destination next_destination(part *self, int64_t end) {
    if (!self->awaits_head)
        return as_output(stream_write(&self->output), end - self->first_row);
    self->awaits_head = false;
    self->has_head = true;
    self->head_end = label_of(self->job, self->strip, 0, end).row;
    return as_partials(self->head);
}

void finish_segment(part *self, int64_t end) {
    const merge_job *job = self->job;
    segsum_xpu_charge(self->core, OPERATIONS_PER_SEGMENT);
    const chip_rows rows = next_rows(self, end);
    /* A segment within one tile needs no total: it goes straight from registers to the output. */
    const bool is_in_one_tile = !self->total.is_started && self->row + rows.count == end;
    if (is_in_one_tile) {
        job->arithmetic->reduce(self->core, job->call, rows, next_destination(self, end));
    } else {
        add_rows(self, end);
        job->arithmetic->take_total(self->core, job->call, &self->total, self->columns,
                                    next_destination(self, end));
    }
    self->row = self->first_row = end;
}

static int64_t steps_per_strip(const merge_job *job) {
    return segsum_term_count(job->call) + job->call->segment_count * job->segment_steps;
}

static segsum_cut find_cut(part *self, int64_t step) {
    const segsum_call *call = self->job->call;
    if (step <= 0)
        return (segsum_cut){0, 0};
    if (step >= steps_per_strip(self->job))
        return (segsum_cut){call->segment_count, segsum_term_count(call)};
    return self->job->cut(self, step);
}

static bool are_in_order(segsum_cut first, segsum_cut second) {
    return first.segment <= second.segment && first.row <= second.row;
}

/* False on an invalid index. */
static bool walk_strip(part *self, int64_t strip, segsum_cut begin, segsum_cut end) {
    const merge_job *job = self->job;
    if (!are_in_order(find_cut(self, 0), begin) || !are_in_order(begin, end) ||
        !are_in_order(end, find_cut(self, steps_per_strip(job))))
        return false;

    const int64_t bytes = job->arithmetic->stored_bytes;
    self->strip = strip;
    self->columns = columns_of(job->strips, strip);
    self->row = self->first_row = begin.row;
    if (job->has_weights)
        stream_start_reading(&self->weights, list_at(SEGSUM_XPU_WEIGHTS, bytes), begin.row,
                             end.row);
    stream_start_reading(&self->values, strip_of(job->values, bytes, job->strips, strip), begin.row,
                         end.row);
    stream_start_writing(&self->output, strip_of(job->output, bytes, job->strips, strip),
                         begin.segment + self->awaits_head);
    const bool is_valid = job->walk(self, begin, end);
    stream_flush(&self->output);
    const bool has_stray_rows = self->total.is_started && end.segment == job->call->segment_count;
    return is_valid && !has_stray_rows;
}

/* Does the core's share of the steps. A part with none, or with an invalid index, gets the label of
 * no segment for its carry. */
static part_ends walk_part(part *self) {
    const merge_job *job = self->job;
    const int64_t steps = steps_per_strip(job), all_steps = job->strips.count * steps;
    const int64_t parts = launched_cores(self->core), number = core_number(self->core);
    const int64_t from = share_start(all_steps, parts, number);
    const int64_t to = share_start(all_steps, parts, number + 1);
    const label nowhere = label_of(job, job->strips.count, 0, 0);
    part_ends ends = {nowhere, nowhere};

    self->awaits_head = number > 0;
    for (int64_t strip = from / steps; strip * steps < to; strip++) {
        const segsum_cut begin = find_cut(self, from - strip * steps);
        const segsum_cut end = find_cut(self, to - strip * steps);
        if (!walk_strip(self, strip, begin, end)) {
            segsum_xpu_report_invalid_index(self->core);
            self->has_head = false;
            return (part_ends){nowhere, nowhere};
        }
        if (strip == from / steps)
            ends.head = label_of(job, strip, begin.segment, 0);
        ends.carry = label_of(job, strip, end.segment, self->first_row);
    }
    ends.head.row = self->head_end;
    return ends;
}

/* Sixteen units: two for the total, and two buffers for each stream. */
static void lay_out_local_memory(part *self) {
    const int64_t unit = self->job->unit;
    const bool gathers = self->job->gather.address != 0;
    self->values = stream_create(&self->queue, "value_tiles", (gathers ? 3 : 4) * unit);
    self->indices = stream_create(&self->queue, "index_tiles", (gathers ? 1 : 2) * unit);
    self->output = stream_create(&self->queue, "output_tiles", unit);
    if (gathers) {
        self->gather = stream_create(&self->queue, "gather_tiles", unit);
        self->weights = stream_create(&self->queue, "weight_tiles", unit);
        self->values.gather = &self->gather;
        self->values.list = self->job->gather;
    }
    self->scratch = segsum_xpu_local(self->core, "total", 2 * unit);
    self->total = (row_total){self->scratch, self->scratch + unit};
}

static void run_part(segsum_xpu_core *core, const void *arguments) {
    part self = {.core = core, .job = arguments, .queue = {.core = core}};
    lay_out_local_memory(&self);
    const segsum_xpu_address ends =
        segsum_xpu_shared(core, "carries", core->core_count * ends_bytes(self.job));
    self.head = head_of(self.job, ends, core->index);
    join_cores(&self, ends, walk_part(&self));
}

segsum_status run_merge_path(void *device, merge_job job, char *message) {
    const segsum_xpu_shape *shape = segsum_xpu_shape_of(device);
    const segsum_call *call = job.call;
    job.arithmetic = arithmetic_of(call);
    job.has_weights = call->kernel == SEGSUM_BAG && call->weights->bytes > 0;

    /* However narrow it is, a gathered row takes a burst, which is about a vector. */
    const int64_t row_bytes = call->width * job.arithmetic->stored_bytes;
    const int64_t term_bytes = job.gather.address ? larger(row_bytes, VECTOR_BYTES) : row_bytes;
    const int64_t bytes = segsum_term_count(call) * term_bytes + call->segment_count * row_bytes;
    segsum_xpu_launch launch = launch_of(shape, cores_for(shape, bytes));
    job.cluster_count = launch.cluster_count;
    job.unit = smaller(local_unit(shape), LARGEST_UNIT);
    job.strips = cut_into_strips(call->width, job.arithmetic->partial_bytes,
                                 smaller(job.unit, widest_carry(shape, &launch)));

    launch.name = job.name;
    launch.kernel = run_part;
    launch.arguments = &job;
    const segsum_status status = segsum_xpu_run(device, call, &launch, message);
    if (status != SEGSUM_OK || job.cluster_count == 1)
        return status;
    const segsum_xpu_launch second = {.name = "join_clusters",
                                      .kernel = join_clusters,
                                      .arguments = &job,
                                      .cluster_count = 1,
                                      .core_count = smaller(job.cluster_count, shape->core_count)};
    return segsum_xpu_run(device, call, &second, message);
}
