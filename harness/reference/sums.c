#include "harness/reference/sums.h"

#include "base/pages.h"
#include "harness/shared_tensor.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* Terms this large are summed apart, scaled down, so that the reference never overflows. */
static const double huge_term = 0x1p900, huge_scale = 0x1p200;

/* Wider rows are summed a strip at a time. */
enum { STRIP_WIDTH = 4096, ROWS_AT_ONCE = 8, CACHE_LINE = 64 };

/* sum + lost is as good as a sum in twice the precision (Ogita, Rump and Oishi's Sum2). */
typedef struct {
    double sum, lost, magnitude;
} compensated;

typedef struct {
    _Alignas(CACHE_LINE) compensated ordinary;
    double quantum; /* the largest power of two that divides every finite term */
    bool magnitude_rounded, has_huge, product_rounded;
    union {
        uint64_t integer;
        double flushable;
    };
    int64_t term_count;
    double special;
} accumulator;

/* One strip of one window of segments. */
typedef struct {
    const segment_map *map;
    const segsum_tensor *values, *output;
    int64_t width, first_segment, left, columns;
    accumulator *totals;
    compensated *huge_totals; /* apart, and not even cleared until a huge term comes */
} tile;

/* Returns whether the magnitude was rounded. */
static inline bool add_compensated(compensated *total, double term) {
    const double sum = total->sum + term, taken = sum - total->sum;
    total->lost += (total->sum - (sum - taken)) + (term - taken);
    total->sum = sum;
    const double before = total->magnitude;
    total->magnitude += fabs(term);
    return total->magnitude - before != fabs(term);
}

/* The value of the lowest bit that is set in a finite, positive number. */
static inline double lowest_bit(double number) {
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    const bool is_power_of_two = bits << 12 == 0;
    bits &= (bits - 1) & ((uint64_t)is_power_of_two - 1);
    double without;
    memcpy(&without, &bits, sizeof without);
    return number - without;
}

static inline void note_quantum(accumulator *total, double term) {
    const double bit = term == 0 ? DBL_MAX : lowest_bit(fabs(term));
    total->quantum = MIN(total->quantum, bit);
}

static inline void add_huge(accumulator *total, compensated *huge, double scaled_term) {
    if (!total->has_huge)
        *huge = (compensated){0};
    total->has_huge = true;
    total->magnitude_rounded |= add_compensated(huge, scaled_term);
}

static inline void add_real(accumulator *total, compensated *huge, double term) {
    if (fabs(term) < huge_term) {
        total->magnitude_rounded |= add_compensated(&total->ordinary, term);
    } else if (isfinite(term)) {
        add_huge(total, huge, term / huge_scale);
    } else {
        total->special += term;
        return;
    }
    note_quantum(total, term);
}

/* Only a float64 product can round here, which its allowance covers. One that overflows is still no
 * infinite term: a fused multiply-add never makes NaN of two, and may even cancel it. */
static void add_product(accumulator *total, compensated *huge, const dtype_facts *dtype,
                        double value, double weight) {
    const double product = value * weight;
    if (isinf(product) && isfinite(value) && isfinite(weight))
        add_huge(total, huge,
                 copysign(fmin(fabs(value / huge_scale * weight), huge_term), product));
    else
        add_real(total, huge, product);
    const bool has_zero = value == 0 || weight == 0;
    if (fmin(fabs(value), fabs(weight)) < dtype->smallest_normal && !has_zero)
        total->flushable += fabs(product);
    const bool may_underflow = fabs(product) < 1 / huge_term && !has_zero;
    total->product_rounded |= may_underflow || fma(value, weight, -product) != 0;
}

static void add_gathered(void *context, int64_t segment, int64_t first_term, int64_t term_count) {
    const tile *part = context;
    const segsum_tensor *weights = part->map->weights;
    const int64_t at = (segment - part->first_segment) * part->columns;
    part->totals[at].term_count += term_count;
    for (int64_t term = first_term; term < first_term + term_count; term++) {
        const int64_t start = row_of_term(part->map, term) * part->width + part->left;
        const double weight = weights ? real_at(weights, term) : 1;
        for (int64_t i = at; i < at + part->columns; i++) {
            const double value = real_at(part->values, start + i - at);
            if (weights)
                add_product(&part->totals[i], &part->huge_totals[i], dtype_of(weights->dtype),
                            value, weight);
            else
                add_real(&part->totals[i], &part->huge_totals[i], value);
        }
    }
}

/* A few rows of one column at a time, so that its total stays in registers and they in the cache.
 */
static void add_run(void *context, int64_t segment, int64_t first_row, int64_t row_count) {
    const tile *part = context;
    const segsum_tensor values = {.data = part->values->data, .dtype = part->values->dtype};
    const int64_t width = part->width, at = (segment - part->first_segment) * part->columns;
    const bool is_float = dtype_is_float(values.dtype);
    part->totals[at].term_count += row_count;
    for (int64_t done = 0; done < row_count; done += ROWS_AT_ONCE)
        for (int64_t column = 0; column < part->columns; column++) {
            const int64_t begin = (first_row + done) * width + part->left + column;
            const int64_t end = begin + MIN(row_count - done, ROWS_AT_ONCE) * width;
            accumulator total = part->totals[at + column];
            for (int64_t i = begin; i < end; i += width)
                if (is_float)
                    add_real(&total, &part->huge_totals[at + column], real_at(&values, i));
                else
                    total.integer += (uint64_t)integer_at(&values, i);
            part->totals[at + column] = total;
        }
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
    visit_runs(map, part->first_segment, part->first_segment + segment_count,
               map->gather ? add_gathered : add_run, part);
    for (int64_t segment = 0; segment < segment_count; segment++)
        visit_segment(part, segment, visit, context);
}

void visit_differing_sums(const segsum_request *request, const segsum_tensor *output,
                          sum_visitor *visit, void *context) {
    if (tensor_count(output) == 0)
        return;
    segment_map map = map_segments(request, output);
    const int64_t strip = MIN(map.width, STRIP_WIDTH), window = segments_per_window(&map, strip);
    tile part = {.map = &map, .values = &request->values, .output = output, .width = map.width};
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
