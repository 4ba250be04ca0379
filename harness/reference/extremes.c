/* The reference for max and min. Each element becomes an integer key that sorts as the reduction
 * ranks it, so one loop serves both, in every dtype, and a right output has the very same key. */
#include "harness/reference/sums.h"

#include "harness/shared_tensor.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

static const int64_t nan_key = INT64_MAX;

typedef struct {
    const segment_map *map;
    bool is_float;
    int64_t flip; /* all ones for a min */
    int64_t first_segment;
    int64_t *keys, *term_counts;
} contest;

/* Between a double's sign and magnitude, and two's complement. Both zeros become one. */
static int64_t reorder(int64_t bits) {
    return bits < 0 ? INT64_MIN - bits : bits;
}

static inline int64_t key_at(const contest *all, const segsum_tensor *tensor, int64_t i) {
    if (!all->is_float)
        return integer_at(tensor, i) ^ all->flip;
    const double value = real_at(tensor, i);
    int64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return isnan(value) ? nan_key : reorder(bits) ^ all->flip;
}

static reference_sum result_of(const contest *all, int64_t key, int64_t term_count) {
    reference_sum result = {term_count, key ^ all->flip, .exact = true};
    if (!all->is_float || term_count == 0)
        return result;
    double value = NAN;
    if (key != nan_key)
        memcpy(&value, &(int64_t){reorder(key ^ all->flip)}, sizeof value);
    if (isfinite(value))
        result.sum = value;
    else
        result.special = value;
    return result;
}

static void compare_run(void *context, int64_t segment, int64_t first_term, int64_t term_count) {
    const contest all = *(const contest *)context;
    const segsum_tensor values = all.map->request->values;
    const int64_t width = all.map->width;
    int64_t *keys = all.keys + (segment - all.first_segment) * width;
    all.term_counts[segment - all.first_segment] += term_count;
    for (int64_t term = first_term; term < first_term + term_count; term++) {
        const int64_t start = row_of_term(all.map, term) * width;
        for (int64_t column = 0; column < width; column++) {
            const int64_t key = key_at(&all, &values, start + column);
            keys[column] = MAX(keys[column], key);
        }
    }
}

static void visit_window(contest *all, int64_t segment_count, const segsum_tensor *output,
                         sum_visitor *visit, void *context) {
    const int64_t width = all->map->width, start = all->first_segment * width;
    memset(all->term_counts, 0, (size_t)segment_count * sizeof *all->term_counts);
    for (int64_t i = 0; i < segment_count * width; i++)
        all->keys[i] = INT64_MIN;
    visit_runs(all->map, all->first_segment, all->first_segment + segment_count, compare_run, all);
    for (int64_t segment = 0; segment < segment_count; segment++)
        for (int64_t i = segment * width; i < (segment + 1) * width; i++) {
            if (all->term_counts[segment] > 0 && key_at(all, output, start + i) == all->keys[i])
                continue;
            const reference_sum result = result_of(all, all->keys[i], all->term_counts[segment]);
            visit(context, start + i, &result);
        }
}

void visit_differing_extremes(const segsum_request *request, const segsum_tensor *output,
                              sum_visitor *visit, void *context) {
    if (tensor_count(output) == 0)
        return;
    segment_map map = map_segments(request, output);
    const int64_t window = segments_per_window(&map, map.width);
    contest all = {&map, dtype_is_float(output->dtype), request->reduction == SEGSUM_MIN ? -1 : 0};
    map.states = all.keys = must(malloc((size_t)(window * map.width) * sizeof *all.keys));
    map.state_bytes = (size_t)map.width * sizeof *all.keys;
    all.term_counts = must(malloc((size_t)window * sizeof *all.term_counts));
    for (; all.first_segment < map.segment_count; all.first_segment += window)
        visit_window(&all, MIN(window, map.segment_count - all.first_segment), output, visit,
                     context);
    free(all.term_counts);
    free(all.keys);
}
