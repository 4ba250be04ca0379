/* Which rows of the values each output row sums, read straight from the operator's contract:
 * nothing here is shared with the lowering or with any plugin. */
#ifndef HARNESS_REFERENCE_SEGMENTS_H
#define HARNESS_REFERENCE_SEGMENTS_H

#include "core/tensor.h"

/* Both the values and the output are rows of `width` elements. */
typedef struct {
    const segsum_request *request;
    int64_t width, segment_count;
    /* Optional: what the visitor keeps for each segment of the window, to be fetched ahead. */
    const void *states;
    size_t state_bytes;
} segment_map;

/* Takes a packed request with valid indices, and its output, which is not empty. */
segment_map map_segments(const segsum_request *request, const segsum_tensor *output);

/* How many segments to take at once, for a visitor that keeps `per_segment` items for each. */
int64_t segments_per_window(const segment_map *map, int64_t per_segment);

/* Visits each run of consecutive rows of segments [first, end); a segment's runs in order. */
typedef void run_visitor(void *context, int64_t segment, int64_t first_row, int64_t row_count);
void visit_runs(const segment_map *map, int64_t first, int64_t end, run_visitor *visit,
                void *context);

/* The segment that a row of the values goes into, or -1 if it is dropped. */
int64_t segment_of_row(const segment_map *map, int64_t row);

#endif
