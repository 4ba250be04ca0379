#include "core/claims.h"

#include "core/error.h"
#include "core/names.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

segsum_status claims_copy(claim_list *list, const segsum_claim *claims, size_t count, size_t stride,
                          char *message) {
    if (!claims || count == 0 || count > MAX_CLAIMS)
        return SEGSUM_FAIL(message, SEGSUM_BAD_PLUGIN, "it has %zu claims; it needs 1 to %d",
                           claims ? count : 0, MAX_CLAIMS);
    if (stride < offsetof(segsum_claim, max_elements) + sizeof(int64_t))
        return SEGSUM_FAIL(message, SEGSUM_BAD_PLUGIN,
                           "its claim_stride is %zu; set it to sizeof(segsum_claim)", stride);
    *list = (claim_list){.count = count};
    for (size_t i = 0; i < count; i++)
        memcpy(&list->rows[i], (const char *)claims + i * stride, MIN(stride, sizeof *claims));
    return SEGSUM_OK;
}

static int64_t largest_buffer(const plan_step *step) {
    return MAX(MAX(step->row_count, step->segment_count) * step->width, step_index_count(step));
}

static bool is_for(const segsum_claim *claim, segsum_dtype dtype, const plan_step *step) {
    return (claim->kernels & step->kernel) && (claim->dtypes & dtype);
}

static bool is_too_wide(const segsum_claim *claim, const plan_step *step) {
    return claim->max_width && step->width > claim->max_width;
}

static bool is_too_large(const segsum_claim *claim, const plan_step *step) {
    return claim->max_elements && largest_buffer(step) > claim->max_elements;
}

/* INT32_MAX itself is kept for indices that were clamped, so that they stay invalid. */
static bool outgrows_indices(const segsum_claim *claim, const plan_step *step) {
    return (claim->flags & SEGSUM_INT32_INDICES) &&
           MAX(step->row_count, step->segment_count) >= INT32_MAX;
}

const segsum_claim *claims_find(const claim_list *list, segsum_dtype dtype, const plan_step *step) {
    for (const segsum_claim *claim = list->rows; claim < list->rows + list->count; claim++)
        if (is_for(claim, dtype, step) && !is_too_wide(claim, step) && !is_too_large(claim, step) &&
            !outgrows_indices(claim, step))
            return claim;
    return NULL;
}

static segsum_status explain_gap(const claim_list *list, segsum_dtype dtype, const plan_step *step,
                                 char *message) {
    for (const segsum_claim *claim = list->rows; claim < list->rows + list->count; claim++) {
        if (!is_for(claim, dtype, step))
            continue;
        if (is_too_wide(claim, step))
            return SEGSUM_FAIL(message, SEGSUM_UNSUPPORTED, "claims widths up to %" PRId64 " only",
                               claim->max_width);
        if (is_too_large(claim, step))
            return SEGSUM_FAIL(message, SEGSUM_UNSUPPORTED,
                               "claims up to %" PRId64 " elements only", claim->max_elements);
        return SEGSUM_FAIL(message, SEGSUM_UNSUPPORTED, "claims int32 indices only");
    }
    return SEGSUM_FAIL(message, SEGSUM_UNSUPPORTED, "does not claim the %s kernel in %s",
                       kernel_name(step->kernel), segsum_dtype_name(dtype));
}

segsum_status claims_cover(const claim_list *list, const call_plan *plan, segsum_claim *terms,
                           char *message) {
    /* A promise must hold for every step; a need or a weakness counts if one step has it. */
    const uint32_t promises = SEGSUM_DETERMINISTIC | SEGSUM_VALIDATES_INDICES;
    *terms = (segsum_claim){.accuracy = SEGSUM_BOUNDED, .flags = promises};
    for (const plan_step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        const segsum_claim *claim = claims_find(list, plan->output.dtype, step);
        if (!claim)
            return explain_gap(list, plan->output.dtype, step, message);
        terms->accuracy = MIN(terms->accuracy, claim->accuracy);
        terms->flags = (terms->flags & (claim->flags | ~promises)) | (claim->flags & ~promises);
    }
    return SEGSUM_OK;
}
