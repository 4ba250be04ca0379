/* Mistakes that come with vector instructions. Plain loops play the lanes, on any processor. */
#include "variant.h"

#include <signal.h>

/* Short rows take a scalar path, so small tests pass. */
static float sum_whole_vectors(const float *values, int64_t count) {
    return right_sum(values, count < LANES ? count : count / LANES * LANES);
}
const variant drops_vector_tail = {.sum = sum_whole_vectors};

/* The horizontal sum counts down and stops one lane early. */
static float sum_upper_lanes(const float *values, int64_t count) {
    double lanes[LANES] = {0}, total = 0;
    int64_t i = 0;
    for (; i + LANES <= count; i += LANES)
        for (int lane = 0; lane < LANES; lane++)
            lanes[lane] += values[i + lane];
    for (int lane = LANES - 1; lane > 0; lane--)
        total += lanes[lane];
    return (float)(total + right_sum(values + i, count - i));
}
const variant drops_lane_zero = {.sum = sum_upper_lanes};

/* The lanes past the row's end are multiplied by 0, and 0 times NaN or infinity is NaN. */
static void store_masked_by_product(const operands *call, int64_t segment, int64_t begin,
                                    int64_t end) {
    const int64_t loaded_end = MIN(begin + roundup(end - begin, LANES), call->row_count);
    double total = 0;
    for (int64_t row = begin; row < loaded_end; row++)
        total += call->values[row] * (row < end ? 1.0 : 0.0);
    call->output[segment] = (float)total;
}
const variant leaks_nan = {.store_segment = store_masked_by_product};

/* Gather, add, scatter: of two lanes with the same id, the later overwrites the earlier. */
static void scatter_by_vectors(const operands *call) {
    for (int64_t first = 0; first < call->row_count; first += LANES) {
        const int64_t *ids = call->indices + first, lanes = MIN(LANES, call->row_count - first);
        double gathered[LANES];
        for (int lane = 0; lane < lanes; lane++)
            gathered[lane] = ids[lane] < 0 ? 0 : call->totals[ids[lane]];
        for (int lane = 0; lane < lanes; lane++)
            if (ids[lane] >= 0)
                call->totals[ids[lane]] = gathered[lane] + call->values[first + lane];
    }
}
const variant loses_colliding_ids = {.scatter = scatter_by_vectors, .kernels = SEGSUM_UNSORTED};

/* Aligned loads at every fourth index suit a buffer from malloc(), but not a slice of one. The
 * signal is raised by hand because some processors forgive such a load. */
static segsum_status run_with_aligned_loads(const operands *call) {
    if (call->row_count >= TILE && (uintptr_t)call->values % (4 * sizeof(float)) != 0)
        raise(SIGBUS);
    return right_run(call);
}
const variant assumes_alignment = {.run = run_with_aligned_loads, .max_elements = 5000};
