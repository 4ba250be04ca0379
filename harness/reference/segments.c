#include "harness/reference/segments.h"

#include "base/list.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* A window stays in the cache; but each costs unsorted ids a whole pass, so theirs are large. */
enum { WINDOW_ITEMS = 1 << 12, UNSORTED_WINDOW_BYTES = 64 << 20 };

/* Unsorted ids miss the cache on every row, so the states of a batch are fetched as it is listed.
 */
enum { BATCH_RUNS = 64 };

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

int64_t segments_per_window(const segment_map *map, int64_t per_segment, size_t item_bytes) {
    const bool unsorted = map->kind == BY_UNSORTED_IDS;
    const int64_t fitting =
        (unsorted ? UNSORTED_WINDOW_BYTES / (int64_t)item_bytes : WINDOW_ITEMS) / per_segment;
    return MIN(MAX(fitting, 1), map->segment_count);
}

typedef struct {
    run_visitor *visit;
    void *context;
    term_run runs[BATCH_RUNS];
} run_batch;

/* Takes and returns the number of runs in the batch. Whether a run counts is hard to predict, so it
 * is written in any case. */
static inline int add_run(run_batch *batch, int count, term_run run, bool counts) {
    batch->runs[count] = run;
    count += counts;
    if (count < BATCH_RUNS)
        return count;
    batch->visit(batch->context, batch->runs, count);
    return 0;
}

/* Each of these returns the number of runs that it has left in the batch. */

static int list_axes(const segment_map *map, int64_t first, int64_t end, run_batch *batch) {
    int count = 0;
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
            count = add_run(batch, count, (term_run){segment, row, row + run_length}, true);
        }
    return count;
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

static int list_sorted_ids(const segment_map *map, int64_t first, int64_t end, run_batch *batch) {
    const segsum_tensor ids = bare_tensor(&map->request->indices);
    const int64_t last = first_at_least(&ids, map->request->indices.shape[0], end) - 1;
    int64_t begin = first_at_least(&ids, last + 1, first);
    int count = 0;
    for (int64_t row = begin; row <= last; row++) {
        const int64_t id = integer_at(&ids, row);
        const bool ends = row == last || integer_at(&ids, row + 1) != id;
        count = add_run(batch, count, (term_run){id, begin, row + 1}, ends);
        begin += (row + 1 - begin) & -(int64_t)ends;
    }
    return count;
}

static int list_unsorted_ids(const segment_map *map, int64_t first, int64_t end, run_batch *batch) {
    const segsum_tensor ids = bare_tensor(&map->request->indices);
    const uintptr_t states = (uintptr_t)map->states, state_bytes = map->state_bytes;
    int count = 0;
    for (int64_t row = 0, row_count = map->request->indices.shape[0]; row < row_count; row++) {
        const int64_t id = integer_at(&ids, row);
        const uint64_t place = (uint64_t)id - (uint64_t)first;
        const bool is_inside = place < (uint64_t)(end - first);
        // NOLINTNEXTLINE(performance-no-int-to-ptr): a map without states has no array to index
        __builtin_prefetch((const void *)(states + place * is_inside * state_bytes));
        count = add_run(batch, count, (term_run){id, row, row + 1}, is_inside);
    }
    return count;
}

static int list_splits(const segment_map *map, int64_t first, int64_t end, run_batch *batch) {
    const segsum_tensor splits = bare_tensor(&map->request->indices);
    int count = 0;
    for (int64_t segment = first; segment < end; segment++) {
        const term_run run = {segment, integer_at(&splits, segment),
                              integer_at(&splits, segment + 1)};
        count = add_run(batch, count, run, run.end > run.first);
    }
    return count;
}

void visit_runs(const segment_map *map, int64_t first, int64_t end, run_visitor *visit,
                void *context) {
    static int (*const listers[])(const segment_map *, int64_t, int64_t,
                                  run_batch *) = {[BY_SPLITS] = list_splits,
                                                  [BY_SORTED_IDS] = list_sorted_ids,
                                                  [BY_UNSORTED_IDS] = list_unsorted_ids,
                                                  [BY_AXES] = list_axes};
    run_batch batch; /* too large to clear */
    batch.visit = visit;
    batch.context = context;
    const int count = listers[map->kind](map, first, end, &batch);
    if (count > 0)
        visit(context, batch.runs, count);
}

segsum_empty empty_conventions(const segment_map *map, const segsum_claim *terms) {
    if (map->gather)
        return SEGSUM_EMPTY_ZERO;
    if (map->request->empty)
        return map->request->empty;
    return terms->empties ? terms->empties : SEGSUM_EMPTY_IDENTITY;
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
    int64_t first_segment, *lengths;
} window_lengths;

static void count_runs(void *context, const term_run *runs, int count) {
    const window_lengths own = *(const window_lengths *)context;
    for (const term_run *run = runs; run < runs + count; run++)
        own.lengths[run->segment - own.first_segment] += run->end - run->first;
}

void measure_segments(const segment_map *map, int64_t first, int64_t count, int64_t *lengths) {
    segment_map own = *map;
    own.states = memset(lengths, 0, (size_t)count * sizeof *lengths);
    own.state_bytes = sizeof *lengths;
    visit_runs(&own, first, first + count, count_runs, &(window_lengths){first, lengths});
}

int64_t find_longest_segment(const segment_map *map) {
    const int64_t window = segments_per_window(map, 1, sizeof(int64_t));
    int64_t longest = 0, *lengths = must(malloc((size_t)window * sizeof *lengths));
    for (int64_t first = 0; first < map->segment_count; first += window) {
        const int64_t count = MIN(window, map->segment_count - first);
        measure_segments(map, first, count, lengths);
        for (int64_t i = 0; i < count; i++)
            longest = MAX(longest, lengths[i]);
    }
    free(lengths);
    return longest;
}
