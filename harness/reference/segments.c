#include "harness/reference/segments.h"

#include "base/list.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* A window stays in the cache; but each costs unsorted ids a whole pass, so theirs are large. */
enum { WINDOW_ITEMS = 1 << 12, UNSORTED_WINDOW_ITEMS = 1 << 20 };

/* Unsorted ids miss the cache on every row, unless their segments are fetched ahead. */
enum { ROWS_AHEAD = 24 };

static grouping grouping_of(segsum_operator op) {
    switch (op) {
    case SEGSUM_REDUCE_SUBARRAYS_SUM:
    case SEGSUM_RAGGED_SUM:
    case SEGSUM_RAGGED_REDUCE:
    case SEGSUM_EMBEDDING_BAG:
        return BY_SPLITS;
    case SEGSUM_SEGMENT_SUM:
    case SEGSUM_SORTED_SEGMENT_SUM:
    case SEGSUM_SORTED_SEGMENT_REDUCE:
        return BY_SORTED_IDS;
    case SEGSUM_UNSORTED_SEGMENT_SUM:
    case SEGSUM_UNSORTED_SEGMENT_REDUCE:
        return BY_UNSORTED_IDS;
    case SEGSUM_REDUCE_SUM:
    case SEGSUM_AXIS_REDUCE:
        return BY_AXES;
    default:
        abort();
    }
}

static bool asks_for_all_axes(const segsum_request *request) {
    return request->reduce_all || (request->dim && request->dim_count == 0);
}

static uint32_t find_reduced_axes(const segsum_request *request) {
    const int32_t rank = request->values.rank;
    if (asks_for_all_axes(request))
        return (1U << rank) - 1;
    uint32_t axes = request->dim ? 0 : 1;
    for (size_t i = 0; request->dim && i < request->dim_count; i++)
        axes |= 1U << (request->dim[i] + rank) % rank;
    return axes;
}

/* The axes after the last reduced one make up a row. */
static int32_t first_row_axis(const segment_map *map) {
    if (map->kind != BY_AXES)
        return 1;
    return map->reduced_axes ? 32 - __builtin_clz(map->reduced_axes) : 0;
}

segment_map map_segments(const segsum_request *request, const segsum_tensor *output) {
    segment_map map = {request, .kind = grouping_of(request->op),
                       .gather = request->gather.dtype ? &request->gather : NULL,
                       .weights = request->weights.dtype ? &request->weights : NULL};
    map.reduced_axes = map.kind == BY_AXES ? find_reduced_axes(request) : 0;
    const int32_t axis = first_row_axis(&map);
    map.width = shape_product(request->values.shape + axis, request->values.rank - axis);
    map.segment_count = tensor_count(output) / map.width;
    return map;
}

static int64_t count_segments(const segsum_request *request) {
    const int64_t count = request->indices.shape[0];
    if (request->op == SEGSUM_REDUCE_SUBARRAYS_SUM && request->values.shape[0] == 0)
        return 0;
    if (grouping_of(request->op) == BY_SPLITS)
        return count - 1;
    if (request->num_segments)
        return *request->num_segments;
    return count ? integer_at(&request->indices, count - 1) + 1 : 0;
}

bool has_contract_shape(const segsum_request *request, const segsum_tensor *output) {
    const bool by_axes = grouping_of(request->op) == BY_AXES;
    const uint32_t reduced = by_axes ? find_reduced_axes(request) : 0;
    int64_t shape[SEGSUM_MAX_RANK] = {1};
    int32_t rank = 0;
    for (int32_t axis = 0; axis < request->values.rank; axis++)
        if (!(reduced >> axis & 1) || request->keep_dim)
            shape[rank++] = reduced >> axis & 1 ? 1 : request->values.shape[axis];
    if (!by_axes)
        shape[0] = count_segments(request);
    else if (asks_for_all_axes(request) && !request->keep_dim)
        rank = 1;
    return output->rank == rank && memcmp(output->shape, shape, rank * sizeof *shape) == 0;
}

int64_t segments_per_window(const segment_map *map, int64_t per_segment) {
    const bool unsorted = map->kind == BY_UNSORTED_IDS;
    const int64_t fitting = (unsorted ? UNSORTED_WINDOW_ITEMS : WINDOW_ITEMS) / per_segment;
    return MIN(MAX(fitting, 1), map->segment_count);
}

static void visit_axes(const segment_map *map, int64_t first, int64_t end, run_visitor *visit,
                       void *context) {
    const int64_t *shape = map->request->values.shape;
    const uint32_t reduced = map->reduced_axes;
    int32_t leading = first_row_axis(map);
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

static int64_t first_at_least(const segsum_tensor *sorted, int64_t count, int64_t wanted) {
    int64_t low = 0;
    while (low < count) {
        const int64_t middle = low + (count - low) / 2;
        if (integer_at(sorted, middle) < wanted)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

static void visit_ids(const segment_map *map, int64_t first, int64_t end, run_visitor *visit,
                      void *context) {
    const segsum_tensor own = map->request->indices, *ids = &own;
    int64_t row = 0, last = ids->shape[0];
    if (map->kind == BY_SORTED_IDS) {
        row = first_at_least(ids, last, first);
        last = first_at_least(ids, last, end);
    }
    while (row < last) {
        const uint64_t coming =
            (uint64_t)integer_at(ids, MIN(row + ROWS_AHEAD, last - 1)) - (uint64_t)first;
        if (map->states && coming < (uint64_t)(end - first))
            __builtin_prefetch((const char *)map->states + coming * map->state_bytes);
        const int64_t begin = row, id = integer_at(ids, row++);
        while (row < last && integer_at(ids, row) == id)
            row++;
        if (id >= first && id < end)
            visit(context, id, begin, row - begin);
    }
}

static void visit_splits(const segment_map *map, int64_t first, int64_t end, run_visitor *visit,
                         void *context) {
    for (int64_t segment = first; segment < end; segment++) {
        const int64_t begin = integer_at(&map->request->indices, segment);
        const int64_t count = integer_at(&map->request->indices, segment + 1) - begin;
        if (count > 0)
            visit(context, segment, begin, count);
    }
}

void visit_runs(const segment_map *map, int64_t first, int64_t end, run_visitor *visit,
                void *context) {
    if (map->kind == BY_AXES)
        visit_axes(map, first, end, visit, context);
    else if (map->kind == BY_SPLITS)
        visit_splits(map, first, end, visit, context);
    else
        visit_ids(map, first, end, visit, context);
}

int64_t segment_of_term(const segment_map *map, int64_t term) {
    const segsum_request *request = map->request;
    if (map->kind == BY_SPLITS)
        return first_at_least(&request->indices, map->segment_count, term + 1) - 1;
    if (map->kind != BY_AXES)
        return MAX(integer_at(&request->indices, term), -1);
    const uint32_t reduced = map->reduced_axes;
    int64_t segment = 0, stride = 1;
    for (int32_t axis = first_row_axis(map) - 1; axis >= 0; axis--) {
        const int64_t length = request->values.shape[axis];
        if (!(reduced >> axis & 1)) {
            segment += term % length * stride;
            stride *= length;
        }
        term /= length;
    }
    return segment;
}

typedef struct {
    int64_t longest, first_segment, *lengths;
} survey;

static void survey_run(void *context, int64_t segment, int64_t first_term, int64_t term_count) {
    (void)first_term;
    survey *found = context;
    int64_t *length = &found->lengths[segment - found->first_segment];
    *length += term_count;
    found->longest = MAX(found->longest, *length);
}

int64_t find_longest_segment(const segment_map *map) {
    const int64_t window = segments_per_window(map, 1);
    survey found = {.lengths = must(malloc((size_t)window * sizeof *found.lengths))};
    for (; found.first_segment < map->segment_count; found.first_segment += window) {
        memset(found.lengths, 0, (size_t)window * sizeof *found.lengths);
        visit_runs(map, found.first_segment, MIN(found.first_segment + window, map->segment_count),
                   survey_run, &found);
    }
    free(found.lengths);
    return found.longest;
}
