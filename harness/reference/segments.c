#include "harness/reference/segments.h"

#include "core/operators.h"
#include "core/request.h"

#include <sys/param.h>

/* A window stays in the cache; but each costs unsorted ids a whole pass, so theirs are large. */
enum { WINDOW_ITEMS = 1 << 12, UNSORTED_WINDOW_ITEMS = 1 << 20 };

/* Unsorted ids miss the cache on every row, unless their segments are fetched ahead. */
enum { ROWS_AHEAD = 24 };

/* The axes after the last reduced one make up a row. */
static int32_t first_row_axis(const segsum_request *request) {
    if (request->op != SEGSUM_REDUCE_SUM)
        return 1;
    const uint32_t reduced = request_reduced_axes(request);
    return reduced ? 32 - __builtin_clz(reduced) : 0;
}

segment_map map_segments(const segsum_request *request, const segsum_tensor *output) {
    const int32_t axis = first_row_axis(request);
    const int64_t width = shape_product(request->values.shape + axis, request->values.rank - axis);
    return (segment_map){request, width, tensor_count(output) / width};
}

int64_t segments_per_window(const segment_map *map, int64_t per_segment) {
    const bool unsorted = map->request->op == SEGSUM_UNSORTED_SEGMENT_SUM;
    const int64_t fitting = (unsorted ? UNSORTED_WINDOW_ITEMS : WINDOW_ITEMS) / per_segment;
    return MIN(MAX(fitting, 1), map->segment_count);
}

static void visit_axes(const segsum_request *request, int64_t first, int64_t end,
                       run_visitor *visit, void *context) {
    const int64_t *shape = request->values.shape;
    const uint32_t reduced = request_reduced_axes(request);
    int32_t leading = first_row_axis(request);
    int64_t run_length = 1, run_count = 1;
    while (leading > 0 && reduced >> (leading - 1) & 1)
        run_length *= shape[--leading];
    for (int32_t axis = 0; axis < leading; axis++)
        run_count *= reduced >> axis & 1 ? shape[axis] : 1;

    for (int64_t segment = first; segment < end && run_length > 0; segment++)
        for (int64_t run = 0; run < run_count; run++) {
            /* The segment spells the kept coordinates, and the run the reduced ones. */
            int64_t digits[2] = {segment, run}, row = 0, stride = run_length;
            for (int32_t axis = leading - 1; axis >= 0; axis--) {
                int64_t *rest = &digits[reduced >> axis & 1];
                row += *rest % shape[axis] * stride;
                *rest /= shape[axis];
                stride *= shape[axis];
            }
            visit(context, segment, row, run_length);
        }
}

static int64_t first_at_least(const int64_t *sorted, int64_t count, int64_t wanted) {
    int64_t low = 0;
    while (low < count) {
        const int64_t middle = low + (count - low) / 2;
        if (sorted[middle] < wanted)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

static void visit_ids(const segment_map *map, int64_t first, int64_t end, run_visitor *visit,
                      void *context) {
    const segsum_request *request = map->request;
    const int64_t *ids = request->indices.data;
    int64_t row = 0, last = request->indices.shape[0];
    if (request->op != SEGSUM_UNSORTED_SEGMENT_SUM) {
        row = first_at_least(ids, last, first);
        last = first_at_least(ids, last, end);
    }
    while (row < last) {
        const uint64_t coming = (uint64_t)ids[MIN(row + ROWS_AHEAD, last - 1)] - (uint64_t)first;
        if (map->states && coming < (uint64_t)(end - first))
            __builtin_prefetch((const char *)map->states + coming * map->state_bytes);
        const int64_t begin = row, id = ids[row++];
        while (row < last && ids[row] == id)
            row++;
        if (id >= first && id < end)
            visit(context, id, begin, row - begin);
    }
}

void visit_runs(const segment_map *map, int64_t first, int64_t end, run_visitor *visit,
                void *context) {
    const segsum_request *request = map->request;
    const int64_t *splits = request->indices.data;
    switch (request->op) {
    case SEGSUM_REDUCE_SUM:
        visit_axes(request, first, end, visit, context);
        break;
    case SEGSUM_REDUCE_SUBARRAYS_SUM:
    case SEGSUM_RAGGED_SUM:
        for (int64_t segment = first; segment < end; segment++)
            if (splits[segment + 1] > splits[segment])
                visit(context, segment, splits[segment], splits[segment + 1] - splits[segment]);
        break;
    default:
        visit_ids(map, first, end, visit, context);
    }
}

int64_t segment_of_row(const segment_map *map, int64_t row) {
    const segsum_request *request = map->request;
    const int64_t *indices = request->indices.data;
    if (takes_splits(request->op))
        return first_at_least(indices, map->segment_count, row + 1) - 1;
    if (!takes_axes(request->op))
        return MAX(indices[row], -1);
    const uint32_t reduced = request_reduced_axes(request);
    int64_t segment = 0, stride = 1;
    for (int32_t axis = first_row_axis(request) - 1; axis >= 0; axis--) {
        const int64_t length = request->values.shape[axis];
        if (!(reduced >> axis & 1)) {
            segment += row % length * stride;
            stride *= length;
        }
        row /= length;
    }
    return segment;
}
