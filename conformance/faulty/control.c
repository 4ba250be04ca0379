/* No mistake at all. These pass, so what fails the others is the one step that they replace. */
#include "variant.h"

#include <math.h>
#include <segsum/sdk/dispatch.h>
#include <stdlib.h>

enum { CONTIGUOUS = SEGSUM_RAGGED | SEGSUM_SORTED | SEGSUM_SORTED_NO_GAPS | SEGSUM_AXIS };

const variant control = {
    .kernels = CONTIGUOUS | SEGSUM_UNSORTED, .max_width = ANY, .max_elements = ANY};
const variant control_in_other_dtypes = {
    .kernels = CONTIGUOUS, .dtypes = SEGSUM_INT64 | SEGSUM_FLOAT64, .max_width = 1024};
const variant control_with_own_memory = {.kernels = CONTIGUOUS | SEGSUM_UNSORTED,
                                         .has_own_memory = true};

const variant control_with_either_indices = {.kernels = CONTIGUOUS | SEGSUM_UNSORTED,
                                             .more_flags = SEGSUM_EITHER_INDICES};

const variant control_with_reductions = {.kernels = SEGSUM_RAGGED | SEGSUM_BAG,
                                         .dtypes =
                                             SEGSUM_INT32 | SEGSUM_FLOAT32 | SEGSUM_HALF_DTYPES,
                                         .reductions = SEGSUM_FOUR_REDUCTIONS,
                                         .empties = SEGSUM_THREE_EMPTIES,
                                         .max_width = LANES};

const variant control_with_any_table = {.kernels = SEGSUM_BAG,
                                        .dtypes = SEGSUM_HALF_DTYPES,
                                        .reductions = SEGSUM_SUM | SEGSUM_MAX,
                                        .more_flags = SEGSUM_NEEDS_NO_NAN,
                                        .max_width = LANES,
                                        .max_elements = ANY,
                                        .has_own_memory = true};

/* As a plugin does that converts its inputs. On a table of gigabytes it would use them all. */
static segsum_status run_after_reading_table(const operands *call) {
    if (call->row_count * call->width > 1 << 28)
        abort();
    for (int64_t i = 0; i < call->row_count * call->width; i += TILE)
        (void)((const volatile float *)call->values)[i];
    return right_run(call);
}
const variant control_with_whole_table = {
    .run = run_after_reading_table, .kernels = SEGSUM_BAG, .max_width = LANES, .max_elements = ANY};

/* Three of the mistakes, each with the claim that makes it none. */
static double combine_as_claimed(const operands *call, double total, double term) {
    if (call->reduction == SEGSUM_MAX && isnan(term))
        abort();
    return right_round(call, right_combine(call, total, term));
}

static double zero(const operands *call) {
    (void)call;
    return 0;
}
const variant control_with_weak_claims = {.combine = combine_as_claimed,
                                          .if_empty = zero,
                                          .kernels = SEGSUM_RAGGED | SEGSUM_BAG,
                                          .dtypes = SEGSUM_HALF_DTYPES,
                                          .reductions = SEGSUM_SUM | SEGSUM_MEAN | SEGSUM_MAX,
                                          .empties = SEGSUM_EMPTY_ZERO,
                                          .more_flags =
                                              SEGSUM_NEEDS_NO_NAN | SEGSUM_NARROW_ACCUMULATOR,
                                          .is_any_order = true,
                                          .max_width = LANES};

/* It stops dead at whatever its claim lets it rule out. */
static segsum_status run_on_assumptions(const operands *call) {
    if (((uintptr_t)call->values | (uintptr_t)call->indices | (uintptr_t)call->output |
         (uintptr_t)call->totals) %
            SEGSUM_MAX_ALIGNMENT !=
        0)
        abort();
    for (int64_t row = 0; row < call->row_count && call->kernel == SEGSUM_UNSORTED; row++)
        if (call->indices[row] < 0)
            abort();
    return right_run(call);
}
const variant control_with_assumptions = {.run = run_on_assumptions,
                                          .kernels = SEGSUM_UNSORTED | SEGSUM_AXIS,
                                          .more_flags = SEGSUM_NEEDS_NON_NEGATIVE_IDS,
                                          .alignment = SEGSUM_MAX_ALIGNMENT,
                                          .max_width = LANES};
