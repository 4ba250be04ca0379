#include "harness/reference/plain_sums.h"

#include "base/message.h"
#include "core/operators.h"
#include "harness/reference/lanes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* Up to here, the error of a plain sum is far below what a bounded float32 one is allowed. */
static const int64_t most_terms = INT64_C(1) << 32;

typedef union {
    double real;
    uint64_t integer;
} total;

typedef struct {
    const segment_map *map;
    int64_t first_segment;
    total *totals;
    int64_t *term_counts; /* for a mean; otherwise NULL */
    double if_empty;
} window;

ALWAYS_INLINE void add_element(const segsum_tensor *values, int64_t i, double weight, total *to) {
    if (dtype_is_float(values->dtype))
        to->real += weight * real_at(values, i);
    else
        to->integer += (uint64_t)integer_at(values, i);
}

ALWAYS_INLINE void add_scalars(const segsum_tensor *values, int64_t first, int64_t end, total *to) {
    total sum = *to;
    if (dtype_is_float(values->dtype) && end - first >= 4 * LANES) {
        lanes even = {0}, odd = {0}, terms = {0};
        for (; first + 2 * LANES <= end; first += 2 * LANES) {
            read_lanes(values, first, &terms);
            even += terms;
            read_lanes(values, first + LANES, &terms);
            odd += terms;
        }
        even += odd;
        sum.real += even[0] + even[1] + even[2] + even[3];
    }
    for (; first < end; first++)
        add_element(values, first, 1, &sum);
    *to = sum;
}

ALWAYS_INLINE void add_row(const segsum_tensor *values, int64_t start, int64_t width, double weight,
                           total *restrict totals) {
    int64_t column = 0;
    for (; dtype_is_float(values->dtype) && column + LANES <= width; column += LANES) {
        lanes terms = {0}, sums;
        read_lanes(values, start + column, &terms);
        memcpy(&sums, totals + column, sizeof sums);
        sums += weight * terms;
        memcpy(totals + column, &sums, sizeof sums);
    }
    for (; column < width; column++)
        add_element(values, start + column, weight, &totals[column]);
}

ALWAYS_INLINE void add_runs_of(const segsum_tensor *values, const window *own, const term_run *runs,
                               int count) {
    const segment_map map = *own->map;
    for (const term_run *run = runs; run < runs + count; run++) {
        total *totals = own->totals + (run->segment - own->first_segment) * map.width;
        if (own->term_counts)
            own->term_counts[run->segment - own->first_segment] += run->end - run->first;
        if (map.width == 1 && !map.gather)
            add_scalars(values, run->first, run->end, totals);
        else
            for (int64_t term = run->first; term < run->end; term++)
                add_row(values, row_of_term(&map, term) * map.width, map.width,
                        map.weights ? real_at(map.weights, term) : 1, totals);
    }
}

WITH_WIDE_VECTORS static void add_runs(void *context, const term_run *runs, int count) {
    const window own = *(const window *)context;
    segsum_tensor values = bare_tensor(&own.map->request->values);
    WITH_CONSTANT_DTYPE(values, add_runs_of(&values, &own, runs, count));
}

ALWAYS_INLINE bool is_rounded(const segsum_tensor *output, int64_t i, total sum) {
    if (!dtype_is_float(output->dtype))
        return integer_at(output, i) == dtype_wrap(output->dtype, sum.integer);
    const double actual = real_at(output, i);
    return actual == sum.real || (isnan(actual) && isnan(sum.real)) ||
           actual == round_to_dtype(output->dtype, sum.real);
}

WITH_WIDE_VECTORS static bool agrees(const window *own, int64_t segment_count,
                                     const segsum_tensor *whole_output) {
    const int64_t width = own->map->width, start = own->first_segment * width;
    for (int64_t segment = 0; own->term_counts && segment < segment_count; segment++) {
        const double terms = (double)own->term_counts[segment];
        for (total *sum = own->totals + segment * width; sum < own->totals + (segment + 1) * width;
             sum++)
            sum->real = terms > 0 ? sum->real / terms : own->if_empty;
    }
    segsum_tensor output = bare_tensor(whole_output);
    int64_t i = 0;
    const int64_t count = segment_count * width;
    WITH_CONSTANT_DTYPE(output,
                        while (i < count && is_rounded(&output, start + i, own->totals[i])) i++);
    return i == count;
}

bool output_is_plainly_right(const segsum_request *request, const segsum_tensor *output,
                             const segsum_claim *terms, bool are_exact) {
    if (is_extreme(request->reduction) || (output->dtype == SEGSUM_FLOAT64 && !are_exact))
        return false;
    segment_map map = map_segments(request, output);
    const int64_t size = segments_per_window(&map, map.width, sizeof(total));
    window own = {&map,
                  .if_empty = empty_convention(&map, terms) == SEGSUM_EMPTY_IDENTITY ? NAN : 0};
    map.states = own.totals = must(malloc((size_t)(size * map.width) * sizeof *own.totals));
    map.state_bytes = (size_t)map.width * sizeof *own.totals;
    if (request->reduction == SEGSUM_MEAN)
        own.term_counts = must(malloc((size_t)size * sizeof *own.term_counts));
    bool is_right = count_terms(&map) <= most_terms;
    for (; own.first_segment < map.segment_count && is_right; own.first_segment += size) {
        const int64_t count = MIN(size, map.segment_count - own.first_segment);
        memset(own.totals, 0, (size_t)(count * map.width) * sizeof *own.totals);
        if (own.term_counts)
            memset(own.term_counts, 0, (size_t)count * sizeof *own.term_counts);
        visit_runs(&map, own.first_segment, own.first_segment + count, add_runs, &own);
        is_right = agrees(&own, count, output);
    }
    free(own.term_counts);
    free(own.totals);
    return is_right;
}
