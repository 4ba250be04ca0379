/* The machine has no atomics, so each output element needs a single writer. The rows are cut into
 * chunks, each with a table of sums of its own, which the axis kernel then adds up. A table is cut
 * into pieces, by segments and by strips. A piece's core scans all its chunk's ids, eight at a
 * time, and adds the rows that belong to it. A small piece stays in local memory; a large one stays
 * in global memory, and each row then costs a round trip. The order of additions is fixed. */
#include "contiguous.h"
#include "indices.h"
#include "kernels.h"

enum {
    /* Units of local memory: a resident piece, and a buffer of each of the two streams. */
    PIECE_UNITS = 8,
    STREAM_UNITS = 2,
    /* Without a resident piece and a stream of values: one row's strip, and two of sums. */
    STRIP_UNITS = 4,
    /* Every owner of a range of segments reads each id again. That is allowed to cost as much as a
     * row's round trip, whose three short copies each take a whole burst: about this many bytes. */
    ROUND_TRIP_BYTES = 256,
    /* Picking the next lane, and the addresses of its row and its sum. */
    OPERATIONS_PER_ROW = 4,
};

typedef struct {
    const segsum_call *call;
    int64_t unit;
    bool is_resident;
    strip_layout strips;
    int64_t chunk_count, owner_count;
    segsum_xpu_address tables;
} unsorted_job;

typedef struct {
    segsum_xpu_core *core;
    const unsorted_job *job;
    copy_queue queue;
    stream ids;
    global_rows values, table;
    int64_t first_segment, end_segment;

    /* The piece if it is resident, and otherwise the sum of `held_segment` alone. */
    segsum_xpu_address sums;
    stream rows;                        /* if resident */
    segsum_xpu_address row, spare_sums; /* if not */
    int64_t held_segment;
} piece;

enum { NO_SEGMENT = -1 };

static unsorted_job plan(const segsum_xpu_shape *shape, const segsum_call *call) {
    const int64_t rows = call->row_count, segments = call->segment_count;
    const int64_t row_bytes = call->width * SEGSUM_VALUE_SIZE, unit = local_unit(shape);
    const int64_t cores = cores_for(shape, rows * (row_bytes + INDEX_BYTES) + segments * row_bytes);
    /* Tables are written and read back, so together they stay no larger than the values. */
    const int64_t most_chunks = larger(rows / segments, 1);
    unsorted_job job = {call, unit, .strips = cut_into_strips(row_bytes, STRIP_UNITS * unit)};

    if (row_bytes <= STREAM_UNITS * unit) {
        job.owner_count = divide_up(segments, PIECE_UNITS * unit / row_bytes);
        const int64_t reread_bytes = (job.owner_count - 1) * (row_bytes + INDEX_BYTES);
        job.is_resident = reread_bytes <= ROUND_TRIP_BYTES + 2 * row_bytes;
    }
    if (job.is_resident) {
        job.chunk_count = smaller(most_chunks, larger(cores / job.owner_count, 1));
    } else {
        job.chunk_count = smaller(most_chunks, larger(cores / job.strips.count, 1));
        /* With few rows, writing the table is most of the work, and more owners do pay. */
        const int64_t bytes_per_row =
            ROUND_TRIP_BYTES + (2 + segments / larger(rows, 1)) * job.strips.bytes;
        const int64_t spare_cores = larger(cores / (job.chunk_count * job.strips.count), 1);
        job.owner_count = smaller(smaller(spare_cores, segments), bytes_per_row / INDEX_BYTES);
    }
    job.tables = job.chunk_count == 1 ? SEGSUM_XPU_OUTPUT
                                      : SEGSUM_XPU_WORKSPACE + carry_workspace_bytes(shape);
    return job;
}

static int64_t piece_count(const unsorted_job *job) {
    return job->chunk_count * job->owner_count * job->strips.count;
}

static void add_to(segsum_xpu_core *core, segsum_xpu_address sums, segsum_xpu_address row,
                   int64_t bytes) {
    if (bytes == SEGSUM_VALUE_SIZE) {
        segsum_value sum, value;
        segsum_xpu_load(core, &sum, sums, sizeof sum);
        segsum_xpu_load(core, &value, row, sizeof value);
        sum += value;
        segsum_xpu_charge(core, 1);
        segsum_xpu_store(core, sums, &sum, sizeof sum);
        return;
    }
    for (int64_t left = 0; left < bytes; left += VECTOR_BYTES) {
        const segsum_xpu_vector sum = load_lanes(core, sums + left, bytes - left);
        store_lanes(core, sums + left, add(core, sum, load_lanes(core, row + left, bytes - left)),
                    bytes - left);
    }
}

static segsum_xpu_address table_row(const piece *self, int64_t segment) {
    return self->table.address + segment * self->table.pitch;
}

static void write_back_held_segment(piece *self) {
    if (self->held_segment != NO_SEGMENT)
        segsum_xpu_copy_async(self->core, table_row(self, self->held_segment), self->sums,
                              self->table.bytes);
    const segsum_xpu_address sent = self->sums;
    self->sums = self->spare_sums;
    self->spare_sums = sent;
}

static void add_row(piece *self, int64_t row, int64_t segment) {
    segsum_xpu_core *core = self->core;
    const int64_t bytes = self->values.bytes;
    segsum_xpu_charge(core, OPERATIONS_PER_ROW);
    if (self->job->is_resident) {
        add_to(core, self->sums + (segment - self->first_segment) * bytes,
               stream_read(&self->rows, row), bytes);
        return;
    }
    /* The last sum leaves while the next one and the row arrive: one latency for all three. */
    if (segment != self->held_segment) {
        write_back_held_segment(self);
        segsum_xpu_copy_async(core, self->sums, table_row(self, segment), bytes);
        self->held_segment = segment;
    }
    segsum_xpu_copy_async(core, self->row, self->values.address + row * self->values.pitch, bytes);
    segsum_xpu_fence(core);
    add_to(core, self->sums, self->row, bytes);
}

/* The owner of the last segment also takes the ids above it, to report them. */
static void scan_ids(piece *self, int64_t begin, int64_t end) {
    segsum_xpu_core *core = self->core;
    const bool is_last = self->end_segment == self->job->call->segment_count;
    const segsum_xpu_vector low = in_every_lane(self->first_segment);
    const segsum_xpu_vector high = in_every_lane(self->end_segment);
    for (int64_t row = begin; row < end; row += INDEX_LANES) {
        segsum_xpu_mask mine = segsum_xpu_first((end - row) * INDEX_BYTES);
        const segsum_xpu_vector ids =
            segsum_xpu_load_vector(core, stream_read(&self->ids, row), mine);
        mine &= ~segsum_xpu_less(core, SEGSUM_INT64, ids, low);
        if (!is_last)
            mine &= segsum_xpu_less(core, SEGSUM_INT64, ids, high);
        while (mine) {
            const int lane = __builtin_ctzll(mine) / INDEX_BYTES;
            if (ids.as_int64[lane] >= self->end_segment)
                segsum_xpu_report_invalid_index(core);
            else
                add_row(self, row + lane, ids.as_int64[lane]);
            mine &= ~segsum_xpu_first((lane + 1) * INDEX_BYTES);
        }
    }
}

static void zero_local(segsum_xpu_core *core, segsum_xpu_address address, int64_t bytes) {
    for (int64_t left = 0; left < bytes; left += VECTOR_BYTES)
        store_lanes(core, address + left, ZEROS, bytes - left);
}

static void sum_in_local_memory(piece *self, int64_t begin, int64_t end) {
    const int64_t bytes = (self->end_segment - self->first_segment) * self->table.bytes;
    stream_start_reading(&self->rows, self->values, begin, end);
    zero_local(self->core, self->sums, bytes);
    scan_ids(self, begin, end);
    segsum_xpu_copy(self->core, table_row(self, self->first_segment), self->sums, bytes);
}

static void sum_in_global_memory(piece *self, int64_t begin, int64_t end) {
    const global_rows table = self->table;
    const int64_t zero_rows =
        table.bytes == table.pitch ? STRIP_UNITS * self->job->unit / table.bytes : 1;
    zero_local(self->core, self->row, zero_rows * table.bytes);
    for (int64_t segment = self->first_segment; segment < self->end_segment; segment += zero_rows) {
        segsum_xpu_copy(self->core, table_row(self, segment), self->row,
                        smaller(zero_rows, self->end_segment - segment) * table.bytes);
    }
    self->held_segment = NO_SEGMENT;
    scan_ids(self, begin, end);
    write_back_held_segment(self);
}

static void sum_piece(piece *self, int64_t number) {
    const unsorted_job *job = self->job;
    const int64_t rows = job->call->row_count, segments = job->call->segment_count;
    const int64_t strip = number % job->strips.count;
    const int64_t owner = number / job->strips.count % job->owner_count;
    const int64_t chunk = number / job->strips.count / job->owner_count;
    self->values = strip_of(SEGSUM_XPU_VALUES, job->strips, strip);
    self->table =
        strip_of(job->tables + chunk * segments * job->strips.row_bytes, job->strips, strip);
    self->first_segment = share_start(segments, job->owner_count, owner);
    self->end_segment = share_start(segments, job->owner_count, owner + 1);

    const int64_t begin = share_start(rows, job->chunk_count, chunk);
    const int64_t end = share_start(rows, job->chunk_count, chunk + 1);
    start_reading_indices(&self->ids, begin, end);
    (job->is_resident ? sum_in_local_memory : sum_in_global_memory)(self, begin, end);
    segsum_xpu_fence(self->core);
}

static void sum_pieces(segsum_xpu_core *core, const void *arguments) {
    const unsorted_job *job = arguments;
    piece self = {.core = core, .job = job, .queue = {.core = core}};
    self.ids = stream_create(&self.queue, "index_tiles", STREAM_UNITS * job->unit);
    if (job->is_resident) {
        self.rows = stream_create(&self.queue, "value_tiles", STREAM_UNITS * job->unit);
        self.sums = segsum_xpu_local(core, "sums", PIECE_UNITS * job->unit);
    } else {
        self.row = segsum_xpu_local(core, "row", STRIP_UNITS * job->unit);
        self.sums = segsum_xpu_local(core, "sums", 2 * STRIP_UNITS * job->unit);
        self.spare_sums = self.sums + STRIP_UNITS * job->unit;
    }
    const int64_t cores = core->cluster_count * core->core_count;
    for (int64_t number = core_number(core); number < piece_count(job); number += cores)
        sum_piece(&self, number);
}

int64_t SEGSUM_TYPED(unsorted_workspace)(const segsum_xpu_shape *shape, const segsum_call *call) {
    const unsorted_job job = plan(shape, call);
    const int64_t table_bytes = call->segment_count * job.strips.row_bytes;
    return job.chunk_count == 1 ? 0 : carry_workspace_bytes(shape) + job.chunk_count * table_bytes;
}

segsum_status SEGSUM_TYPED(unsorted)(void *device, const segsum_call *call, char *message) {
    const segsum_xpu_shape *shape = segsum_xpu_shape_of(device);
    const unsorted_job job = plan(shape, call);
    segsum_xpu_launch launch =
        launch_of(shape, smaller(piece_count(&job), shape->cluster_count * shape->core_count));
    launch.name = "unsorted";
    launch.kernel = sum_pieces;
    launch.arguments = &job;
    const segsum_status status = segsum_xpu_run(device, call, &launch, message);
    if (status != SEGSUM_OK || job.chunk_count == 1)
        return status;

    segsum_call over_tables = *call;
    over_tables.row_count = over_tables.segment_length = job.chunk_count;
    over_tables.width = call->segment_count * call->width;
    over_tables.segment_count = 1;
    return SEGSUM_TYPED(sum_axis)(device, &over_tables, job.tables, message);
}
