#include "bench/gate/lost_claims.h"

#include "base/list.h"
#include "base/text.h"
#include "bench/plain_workload.h"
#include "core/dtypes.h"
#include "core/names.h"
#include "core/operators.h"

#include <inttypes.h>
#include <sys/param.h>

/* Enough in a row that a few claims of other multiples cannot cover them all. */
enum { MULTIPLES_TRIED = 12 };

/* Which claim applies to a call changes only just past a limit of one of them, or at a multiple. */
static void add_marks(const claim_list *list, number_list *widths, number_list *element_counts) {
    for (const segsum_claim *claim = list->rows; claim < list->rows + list->count; claim++) {
        if (claim->max_width < INT64_MAX / 2)
            number_list_add(widths, claim->max_width + 1);
        if (claim->max_elements < INT64_MAX / 2)
            number_list_add(element_counts, claim->max_elements + 1);
    }
}

/* From each mark on: the multiples that the baseline takes, and those that both sides do. */
static void add_multiples(const claim_list *baseline, const claim_list *candidate,
                          number_list *widths) {
    number_list periods = {0};
    for (size_t i = 0; i < baseline->count * candidate->count; i++) {
        const int64_t before = MAX(baseline->rows[i % baseline->count].width_multiple, 1),
                      now = MAX(candidate->rows[i / baseline->count].width_multiple, 1);
        int64_t common = before;
        while (common % now != 0)
            common += before;
        number_list_add(&periods, common > 1 ? before : 0);
        number_list_add(&periods, common > 1 ? common : 0);
    }
    for (size_t mark = 0, count = widths->count; mark < count; mark++)
        for (size_t i = 0; i < periods.count * MULTIPLES_TRIED; i++) {
            const int64_t period = periods.items[i / MULTIPLES_TRIED];
            number_list_add(widths, roundup(widths->items[mark], period) +
                                        (int64_t)(i % MULTIPLES_TRIED) * period);
        }
    free(periods.items);
}

/* What the second lacks of the first, or NULL. Zeroing the output is timed, and so no loss. */
static const char *find_lost_promise(const segsum_claim *before, const segsum_claim *now,
                                     const plan_step *step, segsum_dtype dtype) {
    const uint32_t dropped = before->flags & ~now->flags, added = now->flags & ~before->flags;
    const segsum_kernel kernel = step->kernel;
    const bool adds_floats = dtype_is_float(dtype) && !is_extreme(step->reduction);
    if (adds_floats && now->accuracy < MIN(before->accuracy, SEGSUM_BOUNDED))
        return "no longer promises a bounded error";
    if (dtype_is_float(dtype) && (dropped & SEGSUM_DETERMINISTIC))
        return "no longer promises to be deterministic";
    if (dtype_is_float(dtype) && (dropped & SEGSUM_BATCH_INVARIANT))
        return "no longer promises to be batch-invariant";
    if (dtype_is_float(dtype) && (added & SEGSUM_FLUSHES_SUBNORMALS))
        return "now flushes subnormals";
    if (kernel != SEGSUM_AXIS && (dropped & SEGSUM_VALIDATES_INDICES))
        return "no longer validates indices";
    if (kernel != SEGSUM_AXIS && (added & SEGSUM_INT32_INDICES))
        return "now needs int32 indices, whose conversion is not timed";
    if (plain_takes_int32_indices(kernel) && (dropped & SEGSUM_EITHER_INDICES))
        return "no longer takes int32 and int64 indices as they come";
    if (now->alignment > MAX(before->alignment, (int64_t)dtype_size(dtype)))
        return "now needs more alignment";
    if (kernel == SEGSUM_UNSORTED && (added & SEGSUM_NEEDS_NON_NEGATIVE_IDS))
        return "now needs non-negative ids";
    if (dtype_is_float(dtype) && is_extreme(step->reduction) && (added & SEGSUM_NEEDS_NO_NAN))
        return "now needs values without NaN";
    if (adds_floats && dtype_is_half(dtype) && (added & SEGSUM_NARROW_ACCUMULATOR))
        return "now adds in half precision";
    return NULL;
}

/* These give text that the caller frees, or NULL if nothing is lost. */

static char *find_loss(const claim_list *baseline, const claim_list *candidate,
                       const plan_step *step, segsum_dtype dtype) {
    const segsum_claim *before = claims_find(baseline, dtype, step),
                       *now = claims_find(candidate, dtype, step);
    if (before && !now && empty_matters(step->kernel, step->reduction))
        return format_text("the candidate no longer claims a %s with the \"%s\" convention for "
                           "empty segments, on %" PRId64 " rows of width %" PRId64,
                           segsum_reduction_name(step->reduction), segsum_empty_name(step->empty),
                           step->row_count, step->width);
    if (before && !now)
        return format_text("the candidate no longer claims a call on %" PRId64
                           " rows of width %" PRId64,
                           step->row_count, step->width);
    const char *lost = before ? find_lost_promise(before, now, step, dtype) : NULL;
    return lost ? format_text("the candidate %s", lost) : NULL;
}

static char *find_loss_at_any_size(const claim_list *baseline, const claim_list *candidate,
                                   plan_step step, segsum_dtype dtype, int64_t widest) {
    number_list widths = {0}, element_counts = {0};
    number_list_add(&widths, 1);
    number_list_add(&element_counts, 1);
    add_marks(baseline, &widths, &element_counts);
    add_marks(candidate, &widths, &element_counts);
    add_multiples(baseline, candidate, &widths);
    char *loss = NULL;
    for (size_t i = 0; i < widths.count * element_counts.count && !loss; i++) {
        step.width = widths.items[i % widths.count];
        step.row_count = howmany(element_counts.items[i / widths.count], step.width);
        if (step.width <= widest)
            loss = find_loss(baseline, candidate, &step, dtype);
    }
    free(element_counts.items);
    free(widths.items);
    return loss;
}

static char *describe_loss(const claim_list *baseline, const claim_list *candidate,
                           const call_widths *selected, segsum_kernel kernel, segsum_dtype dtype) {
    char *loss = NULL;
    for (segsum_reduction reduction = 1; (reduction & ALL_REDUCTIONS) && !loss; reduction *= 2) {
        const int64_t widest = selected ? WIDEST(selected, kernel, reduction, dtype) : INT64_MAX;
        if (widest == 0 || !call_exists(kernel, dtype, reduction) ||
            !claims_name_reduction(baseline, kernel, dtype, reduction))
            continue;
        if (!claims_name(candidate, kernel, dtype))
            return format_text("the candidate no longer claims the %s kernel in %s",
                               kernel_name(kernel), segsum_dtype_name(dtype));
        if (!claims_name_reduction(candidate, kernel, dtype, reduction))
            return format_text("the candidate no longer claims %s for the %s kernel in %s",
                               segsum_reduction_name(reduction), kernel_name(kernel),
                               segsum_dtype_name(dtype));
        for (segsum_empty empty = 1; (empty & ALL_EMPTIES) && !loss; empty *= 2) {
            const plan_step step = {kernel, .segment_count = 1, .reduction = reduction,
                                    .empty = empty};
            loss = find_loss_at_any_size(baseline, candidate, step, dtype, widest);
        }
    }
    return loss;
}

const char *claims_row_name(segsum_kernel kernel) {
    static char names[KERNEL_COUNT][32]; /* a row does not own its name */
    char *name = names[__builtin_ctz(kernel)];
    snprintf(name, sizeof *names, "claims/%s", kernel_name(kernel));
    return name;
}

void add_lost_claims(const claim_list *baseline, const claim_list *candidate,
                     const call_widths *selected, segsum_dtype dtypes, gate_results *results) {
    for (segsum_kernel kernel = 1; kernel & ALL_KERNELS; kernel *= 2)
        for (segsum_dtype dtype = 1; dtype & ALL_DTYPES; dtype *= 2) {
            char *loss = !dtypes || (dtypes & dtype)
                             ? describe_loss(baseline, candidate, selected, kernel, dtype)
                             : NULL;
            if (loss)
                gate_add_error(results, claims_row_name(kernel), segsum_dtype_name(dtype), loss);
        }
}
