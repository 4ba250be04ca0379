#include "harness/reference/sums.h"

#include "base/pages.h"
#include "harness/reference/accumulator.h"
#include "harness/shared_tensor.h"

#include <stdlib.h>

/* Wider rows are summed a strip at a time, and a few rows at a time, which stay in the cache. */
enum { STRIP_WIDTH = 4096, ROWS_AT_ONCE = 16 };

/* One strip of one window of segments. */
typedef struct {
    const segment_map *map;
    segsum_tensor values; /* bare */
    const segsum_tensor *output;
    int64_t width, first_segment, left, columns;
    accumulator *totals;
    compensated *huge_totals; /* apart, and not even cleared until a huge term comes */
} tile;

/* Some rows of one segment. Each is given by the position in the values where the strip starts. */
typedef struct {
    int64_t first_total, starts[ROWS_AT_ONCE];
    int count;
} row_batch;

ALWAYS_INLINE void add_column(const tile *part, const row_batch *rows, int64_t column, int64_t at) {
    accumulator *total = &part->totals[at];
    for (int i = 0; i < rows->count; i++)
        if (dtype_is_float(part->values.dtype))
            add_real(total, &part->huge_totals[at],
                     real_at(&part->values, rows->starts[i] + column));
        else
            total->integer += (uint64_t)integer_at(&part->values, rows->starts[i] + column);
}

/* Adds LANES columns from `left`. Those that lie past a row's end belong to the next rows. */
ALWAYS_INLINE void add_columns(const tile *part, const row_batch *rows, int64_t left) {
    lane_totals totals = {.quantum = (lanes){0} + DBL_MAX};
    for (int i = 0; i < rows->count; i++) {
        lanes terms = {0};
        read_lanes(&part->values, rows->starts[i] + left, &terms);
        add_to_lanes(&totals, &terms);
    }
    const bool are_ordinary = has_only_ordinary_terms(&totals);
    for (int lane = 0; lane < LANES; lane++) {
        const int64_t at =
            rows->first_total + left + (part->width < LANES ? lane & (part->width - 1) : lane);
        if (are_ordinary)
            add_lane(&part->totals[at], &totals, lane);
        else
            add_column(part, rows, left + lane, at);
    }
}

/* Rows of one or two values lie several to a vector. Returns how many of them it has added. */
ALWAYS_INLINE int64_t add_narrow_rows(const tile *part, row_batch *rows, int64_t first_row,
                                      int64_t row_count) {
    const int64_t vector_count = row_count * part->width / LANES;
    for (int64_t done = 0; done < vector_count; done += rows->count) {
        rows->count = (int)MIN(vector_count - done, ROWS_AT_ONCE);
        for (int i = 0; i < rows->count; i++)
            rows->starts[i] = first_row * part->width + (done + i) * LANES;
        add_columns(part, rows, 0);
    }
    return vector_count * LANES / part->width;
}

ALWAYS_INLINE void add_run(const tile *part, int64_t segment, int64_t first_term, int64_t end) {
    const int64_t term_count = end - first_term;
    row_batch rows; /* too large to clear for every run */
    rows.first_total = (segment - part->first_segment) * part->columns;
    part->totals[rows.first_total].term_count += term_count;
    if (dtype_is_float(part->values.dtype) && !part->map->gather && part->width <= 2 &&
        term_count >= 2 * LANES)
        first_term += add_narrow_rows(part, &rows, first_term, term_count);
    for (; first_term < end; first_term += rows.count) {
        rows.count = (int)MIN(end - first_term, ROWS_AT_ONCE);
        for (int i = 0; i < rows.count; i++)
            rows.starts[i] = row_of_term(part->map, first_term + i) * part->width + part->left;
        int64_t column = 0;
        for (; dtype_is_float(part->values.dtype) && rows.count > 1 &&
               column + LANES <= part->columns;
             column += LANES)
            add_columns(part, &rows, column);
        for (; column < part->columns; column++)
            add_column(part, &rows, column, rows.first_total + column);
    }
}

ALWAYS_INLINE void add_weighted_run(const tile *part, int64_t segment, int64_t first_term,
                                    int64_t end) {
    const dtype_facts *dtype = dtype_of(part->values.dtype);
    const int64_t at = (segment - part->first_segment) * part->columns;
    part->totals[at].term_count += end - first_term;
    for (int64_t term = first_term; term < end; term++) {
        const int64_t start = row_of_term(part->map, term) * part->width + part->left;
        const double weight = real_at(part->map->weights, term);
        for (int64_t i = at; i < at + part->columns; i++)
            add_product(&part->totals[i], &part->huge_totals[i], dtype,
                        real_at(&part->values, start + i - at), weight);
    }
}

ALWAYS_INLINE void add_runs_to(const tile *part, const term_run *runs, int count) {
    for (const term_run *run = runs; run < runs + count; run++)
        if (dtype_is_float(part->values.dtype) && part->map->weights)
            add_weighted_run(part, run->segment, run->first, run->end);
        else
            add_run(part, run->segment, run->first, run->end);
}

WITH_WIDE_VECTORS static void add_runs(void *context, const term_run *runs, int count) {
    tile part = *(const tile *)context;
    WITH_CONSTANT_DTYPE(part.values, add_runs_to(&part, runs, count));
}

static bool is_exact_in(const dtype_facts *dtype, const accumulator *total, long double magnitude) {
    const long double needed_quantum = magnitude * dtype->roundoff;
    /* A magnitude that stalled at the limit may in truth be past it. */
    return !total->product_rounded && total->quantum >= dtype_smallest(dtype) &&
           (needed_quantum < total->quantum ||
            (needed_quantum == total->quantum && !total->magnitude_rounded));
}

static void finish_real(const accumulator *total, const compensated *huge, const dtype_facts *dtype,
                        reference_sum *result) {
    const compensated *ordinary = &total->ordinary;
    long double sum = ordinary->sum, magnitude = ordinary->magnitude;
    if (total->has_huge) {
        sum += ((long double)huge->sum + huge->lost) * huge_scale;
        magnitude += (long double)huge->magnitude * huge_scale;
    }
    const double growth = (double)result->term_count * 0x1p-53;
    result->special = total->special;
    result->sum = sum + ordinary->lost;
    result->magnitude = magnitude;
    result->flushable = total->flushable;
    result->is_whole = total->quantum >= 1;
    result->exact = is_exact_in(dtype, total, magnitude);
    result->exact_in_float32 = is_exact_in(dtype_of(SEGSUM_FLOAT32), total, magnitude);
    if (!result->exact && !result->exact_in_float32)
        result->own_error = (2 * growth * growth + 2 * (double)LDBL_EPSILON) * magnitude;
    if (total->product_rounded)
        result->own_error += DBL_EPSILON / 2 * magnitude;
}

/* Most outputs of most cases are, and working out what error they are allowed takes long. */
static bool is_the_very_sum(const accumulator *total, double actual) {
    return actual == total->ordinary.sum && total->ordinary.lost == 0 && !total->has_huge &&
           total->special == 0;
}

static void visit_segment(const tile *part, int64_t segment, sum_visitor *visit, void *context) {
    const segsum_tensor *output = part->output;
    const dtype_facts *dtype = dtype_of(output->dtype);
    const bool is_mean = part->map->request->reduction == SEGSUM_MEAN;
    const int64_t at = segment * part->columns,
                  start = (part->first_segment + segment) * part->width + part->left;
    for (int64_t column = 0; column < part->columns; column++) {
        const accumulator *total = &part->totals[at + column];
        const int64_t integer = dtype_wrap(output->dtype, total->integer);
        if (dtype->is_float ? !is_mean && is_the_very_sum(total, real_at(output, start + column))
                            : integer_at(output, start + column) == integer)
            continue;
        reference_sum sum = {part->totals[at].term_count, integer};
        if (dtype->is_float)
            finish_real(total, &part->huge_totals[at + column], dtype, &sum);
        visit(context, start + column, &sum);
    }
}

static void visit_tile(const segment_map *map, tile *part, int64_t segment_count,
                       sum_visitor *visit, void *context) {
    for (int64_t i = 0; i < segment_count * part->columns; i++)
        part->totals[i] = (accumulator){.quantum = DBL_MAX};
    visit_runs(map, part->first_segment, part->first_segment + segment_count, add_runs, part);
    for (int64_t segment = 0; segment < segment_count; segment++)
        visit_segment(part, segment, visit, context);
}

void visit_differing_sums(const segsum_request *request, const segsum_tensor *output,
                          sum_visitor *visit, void *context) {
    if (tensor_count(output) == 0)
        return;
    segment_map map = map_segments(request, output);
    const int64_t strip = MIN(map.width, STRIP_WIDTH),
                  window = segments_per_window(&map, strip, sizeof(accumulator));
    tile part = {
        .map = &map, .values = bare_tensor(&request->values), .output = output, .width = map.width};
    part.totals = must(aligned_alloc(CACHE_LINE, (size_t)(window * strip) * sizeof *part.totals));
    ask_for_huge_pages(part.totals, (size_t)(window * strip) * sizeof *part.totals);
    part.huge_totals = must(malloc((size_t)(window * strip) * sizeof *part.huge_totals));
    map.states = part.totals;
    map.state_bytes = (size_t)strip * sizeof *part.totals;
    for (; part.first_segment < map.segment_count; part.first_segment += window)
        for (part.left = 0; part.left < map.width; part.left += strip) {
            part.columns = MIN(strip, map.width - part.left);
            visit_tile(&map, &part, MIN(window, map.segment_count - part.first_segment), visit,
                       context);
        }
    free(part.huge_totals);
    free(part.totals);
}
