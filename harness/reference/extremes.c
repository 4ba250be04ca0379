/* The reference for max and min. Each element becomes an integer key that sorts as the reduction
 * ranks it, so one loop serves both, in every dtype, and a right output has the very same key. */
#include "harness/reference/sums.h"

#include "base/wide_vectors.h"
#include "harness/shared_tensor.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

static const int64_t nan_key = INT64_MAX;

/* The largest keys so far, of one window of segments. */
typedef struct {
    const segment_map *map;
    int64_t flip; /* all ones for a min */
    int64_t first_segment;
    int64_t *keys, *term_counts;
} window;

/* A float is its sign and its magnitude, and becomes two's complement. Both zeros become one. */
ALWAYS_INLINE int64_t key_at(const segsum_tensor *tensor, int64_t i, int64_t flip) {
    const dtype_facts *dtype = dtype_of(tensor->dtype);
    const int64_t bits = bits_at(tensor, i);
    if (!dtype->is_float)
        return bits ^ flip;
    const int64_t size = bits & (INT64_MAX >> (64 - 8 * dtype->size));
    const int64_t infinity = (2 * (int64_t)dtype->exponent_bias + 1) << (dtype->precision - 1);
    const int64_t sign = -(int64_t)(bits < 0);
    return size > infinity ? nan_key : ((size ^ sign) - sign) ^ flip;
}

static reference_sum result_of(segsum_dtype dtype, int64_t key, int64_t flip, int64_t term_count) {
    reference_sum result = {term_count, key ^ flip, .exact = true};
    if (!dtype_is_float(dtype) || term_count == 0)
        return result;
    double value = NAN;
    if (key != nan_key) {
        const segsum_tensor size = {.data = &(element_room){0}, .dtype = dtype};
        set_bits(&size, 0, llabs(result.integer));
        value = copysign(real_at(&size, 0), (double)result.integer);
    }
    if (isfinite(value))
        result.sum = value;
    else
        result.special = value;
    return result;
}

ALWAYS_INLINE void compare_runs_of(const segsum_tensor *values, const window *own,
                                   const term_run *runs, int count) {
    const segment_map map = *own->map;
    for (const term_run *run = runs; run < runs + count; run++) {
        int64_t *restrict keys = own->keys + (run->segment - own->first_segment) * map.width;
        const int64_t end = run->end;
        own->term_counts[run->segment - own->first_segment] += end - run->first;
        if (map.width == 1 && !map.gather) {
            int64_t best = *keys;
            for (int64_t term = run->first; term < end; term++) {
                const int64_t key = key_at(values, term, own->flip);
                best = MAX(best, key);
            }
            *keys = best;
            continue;
        }
        for (int64_t term = run->first; term < end; term++) {
            const int64_t start = row_of_term(&map, term) * map.width;
            for (int64_t column = 0; column < map.width; column++) {
                const int64_t key = key_at(values, start + column, own->flip);
                keys[column] = MAX(keys[column], key);
            }
        }
    }
}

WITH_WIDE_VECTORS static void compare_runs(void *context, const term_run *runs, int count) {
    const window own = *(const window *)context;
    segsum_tensor values = bare_tensor(&own.map->request->values);
    WITH_CONSTANT_DTYPE(values, compare_runs_of(&values, &own, runs, count));
}

/* An empty segment's elements are judged alike, so those that repeat a right one need no visit. */
ALWAYS_INLINE void visit_outputs(const segsum_tensor *output, const window *own,
                                 int64_t segment_count, sum_visitor *visit, void *context) {
    const int64_t width = own->map->width, start = own->first_segment * width;
    bool knows_empty = false;
    int64_t empty_bits = 0;
    for (int64_t segment = 0; segment < segment_count; segment++) {
        const int64_t term_count = own->term_counts[segment];
        for (int64_t i = segment * width; i < (segment + 1) * width; i++) {
            if (term_count > 0 ? key_at(output, start + i, own->flip) == own->keys[i]
                               : knows_empty && bits_at(output, start + i) == empty_bits)
                continue;
            const reference_sum result =
                result_of(output->dtype, own->keys[i], own->flip, term_count);
            if (visit(context, start + i, &result) && term_count == 0) {
                knows_empty = true;
                empty_bits = bits_at(output, start + i);
            }
        }
    }
}

static void visit_window(window *own, int64_t segment_count, const segsum_tensor *whole_output,
                         sum_visitor *visit, void *context) {
    memset(own->term_counts, 0, (size_t)segment_count * sizeof *own->term_counts);
    for (int64_t i = 0, count = segment_count * own->map->width; i < count; i++)
        own->keys[i] = INT64_MIN;
    visit_runs(own->map, own->first_segment, own->first_segment + segment_count, compare_runs, own);
    segsum_tensor output = bare_tensor(whole_output);
    WITH_CONSTANT_DTYPE(output, visit_outputs(&output, own, segment_count, visit, context));
}

void visit_differing_extremes(const segsum_request *request, const segsum_tensor *output,
                              sum_visitor *visit, void *context) {
    if (tensor_count(output) == 0)
        return;
    segment_map map = map_segments(request, output);
    const int64_t size = segments_per_window(&map, map.width, sizeof(int64_t));
    window own = {&map, request->reduction == SEGSUM_MIN ? -1 : 0};
    map.states = own.keys = must(malloc((size_t)(size * map.width) * sizeof *own.keys));
    map.state_bytes = (size_t)map.width * sizeof *own.keys;
    own.term_counts = must(malloc((size_t)size * sizeof *own.term_counts));
    for (; own.first_segment < map.segment_count; own.first_segment += size)
        visit_window(&own, MIN(size, map.segment_count - own.first_segment), output, visit,
                     context);
    free(own.term_counts);
    free(own.keys);
}
