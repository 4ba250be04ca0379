/* Double-buffered streams of rows between global and local memory: while a core works on one
 * buffer, the other is in flight. */
#ifndef XPU_SIM_STREAM_H
#define XPU_SIM_STREAM_H

#include "layout.h"

/* A fence waits for all of a core's copies. Its streams count fences together, so that one whose
 * copy has landed does not wait for another's that has only just left. */
typedef struct {
    segsum_xpu_core *core;
    int64_t fence_count;
} copy_queue;

static inline void wait_for_copies(copy_queue *queue) {
    segsum_xpu_fence(queue->core);
    queue->fence_count++;
}

/* A list in global memory whose entries name rows of a table. */
typedef struct {
    segsum_xpu_address address;
    int64_t row_mask;  /* the bits of an entry that hold the row */
    int64_t row_count; /* of the table */
} gather_list;

typedef struct stream {
    copy_queue *queue;
    segsum_xpu_address front, back;
    int64_t buffer_bytes;
    int64_t back_is_free_at; /* a fence count */

    global_rows rows;
    int64_t pitch;      /* of the rows in a buffer */
    int64_t tile_rows;  /* that fit one */
    int64_t begin, end; /* the rows in the front buffer */
    int64_t limit;      /* the row after the stream's last */

    /* If set, the stream's row i is the one that entry i of `list` names, and this reads those. */
    struct stream *gather;
    gather_list list;
} stream;

stream stream_create(copy_queue *queue, const char *name, int64_t buffer_bytes);

/* Starts to read rows [begin, limit). A row must fit a buffer. A stream that gathers starts its
 * stream of indices too, and reports an index that lies outside the table. */
void stream_start_reading(stream *reader, global_rows rows, int64_t begin, int64_t limit);
void stream_next_tile(stream *reader);

/* Where `row` lies in local memory, followed by those up to reader->end. Rows only go forward. */
static inline segsum_xpu_address stream_read(stream *reader, int64_t row) {
    while (row >= reader->end)
        stream_next_tile(reader);
    return reader->front + (row - reader->begin) * reader->pitch;
}

/* Starts to write consecutive rows from `begin` on. */
void stream_start_writing(stream *writer, global_rows rows, int64_t begin);
/* Sends off the rows written so far; they land by the next fence. */
void stream_flush(stream *writer);

/* Where in local memory to put the next row. */
static inline segsum_xpu_address stream_write(stream *writer) {
    if (writer->end - writer->begin == writer->tile_rows)
        stream_flush(writer);
    return writer->front + (writer->end++ - writer->begin) * writer->pitch;
}

#endif
