/* Rows and segments are cut together (merge path), strip after strip, into one equal part for each
 * core: a part costs the same whether it holds one giant segment or a million empty ones. A core
 * streams its values, indices and output through local memory, and leaves a carry for the segment
 * that its part ends in. Only the sizes and the machine decide the order of the additions, so every
 * run gives the same bits. */
#include "carries.h"
#include "indices.h"

enum {
    /* Units of local memory in a stream's buffer. With two units for the total, that makes 16. */
    VALUE_UNITS = 4,
    INDEX_UNITS = 2,
    OUTPUT_UNITS = 1,
    /* The address arithmetic, masks and branches around one segment's vector operations. */
    OPERATIONS_PER_SEGMENT = 8,
};

/* Rows of half a vector or less: adds as many at once as a vector holds, then folds those. */
static segsum_xpu_vector sum_narrow_rows(segsum_xpu_core *core, segsum_xpu_address address,
                                         int64_t row_count, int64_t row_bytes) {
    const int64_t step = VECTOR_BYTES / row_bytes * row_bytes;
    const int64_t bytes = row_count * row_bytes;
    /* Where rows fill a vector exactly, a short first load aligns all the others. */
    const bool can_align = step == VECTOR_BYTES && bytes > step;
    int64_t done = can_align ? step - (int64_t)(address % VECTOR_BYTES) : smaller(step, bytes);
    segsum_xpu_vector sum = load_lanes(core, address, done);
    for (; done < bytes; done += step)
        sum = add(core, sum, load_lanes(core, address + done, smaller(step, bytes - done)));

    int64_t span = row_bytes;
    while (span < smaller(step, bytes))
        span *= 2;
    for (span /= 2; span >= row_bytes; span /= 2)
        sum = add(core, sum, segsum_xpu_shift(core, sum, ZEROS, span));
    return sum;
}

/* The sum of the next `row_count` rows, all in one tile, over the vector that starts at `left`. */
static segsum_xpu_vector sum_rows(part *self, int64_t row_count, int64_t left) {
    if (row_count == 0)
        return ZEROS;
    const segsum_xpu_address address = stream_read(&self->values, self->row) + left;
    const int64_t pitch = self->values.pitch, bytes = self->values.rows.bytes - left;
    if (pitch <= VECTOR_BYTES / 2)
        return sum_narrow_rows(self->core, address, row_count, pitch);
    segsum_xpu_vector sum = load_lanes(self->core, address, bytes);
    for (int64_t row = 1; row < row_count; row++)
        sum = add(self->core, sum, load_lanes(self->core, address + row * pitch, bytes));
    return sum;
}

static vector_total load_total(const part *self, int64_t left) {
    return (vector_total){load_lanes(self->core, self->sums + left, VECTOR_BYTES),
                          load_lanes(self->core, self->losses + left, VECTOR_BYTES)};
}

/* How many of the rows up to `end` lie in the next row's tile. */
static int64_t rows_in_tile(part *self, int64_t end) {
    if (self->row == end)
        return 0;
    stream_read(&self->values, self->row);
    return smaller(end, self->values.end) - self->row;
}

void SEGSUM_TYPED(add_rows)(part *self, int64_t end) {
    while (self->row < end) {
        const int64_t row_count = rows_in_tile(self, end);
        for (int64_t left = 0; left < self->values.rows.bytes; left += VECTOR_BYTES) {
            vector_total total = {.sum = sum_rows(self, row_count, left)};
            if (self->has_total) {
                const segsum_xpu_vector term = total.sum;
                total = load_total(self, left);
                total_add(self->core, &total, term);
            }
            store_lanes(self->core, self->sums + left, total.sum, VECTOR_BYTES);
            store_lanes(self->core, self->losses + left, total.lost, VECTOR_BYTES);
        }
        self->has_total = true;
        self->row += row_count;
    }
}

void SEGSUM_TYPED(finish_segment)(part *self, int64_t end) {
    segsum_xpu_charge(self->core, OPERATIONS_PER_SEGMENT);
    /* A segment within one tile goes straight from registers to the output. */
    if (self->has_total || rows_in_tile(self, end) < end - self->row)
        SEGSUM_TYPED(add_rows)(self, end);

    const segsum_xpu_address output = stream_write(&self->output);
    const int64_t bytes = self->output.rows.bytes;
    for (int64_t left = 0; left < bytes; left += VECTOR_BYTES) {
        const segsum_xpu_vector sum = self->has_total
                                          ? total_value(self->core, load_total(self, left))
                                          : sum_rows(self, end - self->row, left);
        store_lanes(self->core, output + left, sum, bytes - left);
    }
    self->has_total = false;
    self->row = end;
}

static int64_t steps_per_strip(const contiguous_job *job) {
    return job->call->row_count + job->call->segment_count * job->segment_steps;
}

static segsum_cut find_cut(part *self, int64_t step) {
    const segsum_call *call = self->job->call;
    if (step <= 0)
        return (segsum_cut){0, 0};
    if (step >= steps_per_strip(self->job))
        return (segsum_cut){call->segment_count, call->row_count};
    return self->job->cut(self, step);
}

static bool are_in_order(segsum_cut first, segsum_cut second) {
    return first.segment <= second.segment && first.row <= second.row;
}

/* Does those of steps [from, to) that fall in one strip. Returns the key of the carry. */
static int64_t sum_strip(part *self, int64_t strip, int64_t from, int64_t to) {
    const contiguous_job *job = self->job;
    const int64_t steps = steps_per_strip(job);
    const segsum_cut begin = find_cut(self, from - strip * steps);
    const segsum_cut end = find_cut(self, to - strip * steps);
    if (!are_in_order(find_cut(self, 0), begin) || !are_in_order(begin, end) ||
        !are_in_order(end, find_cut(self, steps)))
        return NO_KEY;

    self->row = begin.row;
    stream_start_reading(&self->values, strip_of(job->values, job->strips, strip), begin.row,
                         end.row);
    stream_start_writing(&self->output, strip_of(SEGSUM_XPU_OUTPUT, job->strips, strip),
                         begin.segment);
    const bool is_valid = job->walk(self, begin, end);
    stream_flush(&self->output);
    const bool has_stray_rows = self->has_total && end.segment == job->call->segment_count;
    return is_valid && !has_stray_rows ? strip * job->call->segment_count + end.segment : NO_KEY;
}

static void store_carry(const part *self, segsum_xpu_address carry, int64_t key) {
    store_lanes(self->core, carry, in_every_lane(key), VECTOR_BYTES);
    for (int64_t left = 0; left < self->job->strips.bytes; left += VECTOR_BYTES) {
        const bool has_values = self->has_total && left < self->values.rows.bytes;
        store_lanes(self->core, carry + VECTOR_BYTES + left,
                    has_values ? total_value(self->core, load_total(self, left)) : ZEROS,
                    VECTOR_BYTES);
    }
}

static void sum_part(segsum_xpu_core *core, const void *arguments) {
    const contiguous_job *job = arguments;
    part self = {.core = core, .job = job, .queue = {.core = core}};
    self.values = stream_create(&self.queue, "value_tiles", VALUE_UNITS * job->unit);
    self.indices = stream_create(&self.queue, "index_tiles", INDEX_UNITS * job->unit);
    self.output = stream_create(&self.queue, "output_tiles", OUTPUT_UNITS * job->unit);
    self.sums = self.scratch = segsum_xpu_local(core, "sums", job->unit);
    self.losses = segsum_xpu_local(core, "losses", job->unit);
    const segsum_xpu_address carries =
        segsum_xpu_shared(core, "carries", core->core_count * carry_bytes(job));

    const int64_t steps = steps_per_strip(job), parts = core->cluster_count * core->core_count;
    const int64_t from = share_start(job->strips.count * steps, parts, core_number(core));
    const int64_t to = share_start(job->strips.count * steps, parts, core_number(core) + 1);
    /* Cores beyond the last step have nothing to do, and a carry past the end. */
    int64_t key = job->strips.count * job->call->segment_count;
    for (int64_t strip = from / steps; strip * steps < to && key != NO_KEY; strip++)
        key = sum_strip(&self, strip, from, to);
    if (key == NO_KEY)
        segsum_xpu_report_invalid_index(core);

    store_carry(&self, carries + core->index * carry_bytes(job), key);
    segsum_xpu_fence(core);
    SEGSUM_TYPED(combine_cores)(&self, carries);
}

segsum_status SEGSUM_TYPED(sum_contiguous)(void *device, contiguous_job job, char *message) {
    const segsum_xpu_shape *shape = segsum_xpu_shape_of(device);
    const segsum_call *call = job.call;
    const int64_t row_bytes = call->width * SEGSUM_VALUE_SIZE;
    const int64_t bytes = (call->row_count + call->segment_count) * row_bytes;

    segsum_xpu_launch launch = launch_of(shape, cores_for(shape, bytes));
    const int64_t carry_room =
        shape->shared_bytes / larger(launch.core_count, launch.cluster_count);
    job.unit = smaller(local_unit(shape), LARGEST_UNIT);
    job.strips =
        cut_into_strips(row_bytes, smaller(job.unit, whole_vectors(carry_room - VECTOR_BYTES)));
    job.cluster_count = launch.cluster_count;

    launch.name = job.name;
    launch.kernel = sum_part;
    launch.arguments = &job;
    const segsum_status status = segsum_xpu_run(device, call, &launch, message);
    if (status != SEGSUM_OK || job.cluster_count == 1)
        return status;
    const segsum_xpu_launch second = {.name = "combine_clusters",
                                      .kernel = SEGSUM_TYPED(combine_clusters),
                                      .arguments = &job,
                                      .cluster_count = 1,
                                      .core_count = smaller(job.cluster_count, shape->core_count)};
    return segsum_xpu_run(device, call, &second, message);
}
