#include "stream.h"

#include "indices.h"
#include "lanes.h"

/* Checking a gathered row's index, and making an address of it. */
enum { OPERATIONS_PER_GATHER = 4 };

stream stream_create(copy_queue *queue, const char *name, int64_t buffer_bytes) {
    const segsum_xpu_address buffers = segsum_xpu_local(queue->core, name, 2 * buffer_bytes);
    return (stream){.queue = queue,
                    .front = buffers,
                    .back = buffers + buffer_bytes,
                    .buffer_bytes = buffer_bytes};
}

static void wait_for_back(stream *self) {
    if (self->queue->fence_count < self->back_is_free_at)
        wait_for_copies(self->queue);
}

static void swap_buffers(stream *self) {
    wait_for_back(self);
    const segsum_xpu_address front = self->back;
    self->back = self->front;
    self->front = front;
}

/* Whole rows go as one copy; a strip takes a copy a row. */
static void copy_back_buffer(stream *self, int64_t begin, int64_t end, bool is_outward) {
    const global_rows rows = self->rows;
    const int64_t rows_per_copy = rows.bytes == rows.pitch ? end - begin : 1;
    for (int64_t row = begin; row < end; row += rows_per_copy) {
        const segsum_xpu_address global = row_address(rows, row);
        const segsum_xpu_address local = self->back + (row - begin) * self->pitch;
        segsum_xpu_copy_async(self->queue->core, is_outward ? global : local,
                              is_outward ? local : global, rows_per_copy * rows.bytes);
        self->back_is_free_at = self->queue->fence_count + 1;
    }
}

/* All of a tile's rows are in flight together, so the tile waits out one latency. */
static void gather_back_buffer(stream *reader, int64_t begin, int64_t end) {
    segsum_xpu_core *core = reader->queue->core;
    for (int64_t term = begin; term < end; term++) {
        const int64_t row =
            load_index(core, stream_read(reader->gather, term)) & reader->list.row_mask;
        const segsum_xpu_address local = reader->back + (term - begin) * reader->pitch;
        segsum_xpu_charge(core, OPERATIONS_PER_GATHER);
        if (row >= 0 && row < reader->list.row_count) {
            segsum_xpu_copy_async(core, local, row_address(reader->rows, row), reader->rows.bytes);
            reader->back_is_free_at = reader->queue->fence_count + 1;
        } else {
            segsum_xpu_report_invalid_index(core);
            zero_bytes(core, local, reader->rows.bytes); /* the core goes on, and will read it */
        }
    }
}

static void prefetch(stream *reader) {
    const int64_t end = smaller(reader->end + reader->tile_rows, reader->limit);
    if (reader->gather)
        gather_back_buffer(reader, reader->end, end);
    else
        copy_back_buffer(reader, reader->end, end, false);
}

static void start(stream *self, global_rows rows, int64_t begin) {
    self->rows = rows;
    self->pitch =
        rows.bytes == rows.pitch ? rows.pitch : divide_up(rows.bytes, VECTOR_BYTES) * VECTOR_BYTES;
    self->tile_rows = self->buffer_bytes / self->pitch;
    self->begin = self->end = begin;
}

void stream_start_reading(stream *reader, global_rows rows, int64_t begin, int64_t limit) {
    if (reader->gather)
        stream_start_reading(reader->gather, list_at(reader->list.address, INDEX_BYTES), begin,
                             limit);
    wait_for_back(reader);
    start(reader, rows, begin);
    reader->limit = limit;
    prefetch(reader);
}

void stream_next_tile(stream *reader) {
    swap_buffers(reader);
    reader->begin = reader->end;
    reader->end += smaller(reader->tile_rows, reader->limit - reader->begin);
    prefetch(reader);
}

void stream_start_writing(stream *writer, global_rows rows, int64_t begin) {
    start(writer, rows, begin);
}

void stream_flush(stream *writer) {
    swap_buffers(writer);
    copy_back_buffer(writer, writer->begin, writer->end, true);
    writer->begin = writer->end;
}
