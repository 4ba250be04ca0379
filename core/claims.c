#include "core/claims.h"

#include "base/list.h"
#include "core/element.h"
#include "core/error.h"
#include "core/names.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

enum { ALL_FLAGS = 2 * SEGSUM_EITHER_INDICES - 1 };

/* By ABI. A longer stride may hold the plugin's own data, where later members now lie. */
static const size_t claim_sizes[SEGSUM_PLUGIN_ABI + 1] = {
    [1] = offsetof(segsum_claim, alignment),
    [2] = offsetof(segsum_claim, width_multiple),
    [3] = sizeof(segsum_claim)};

/* A mask such as ~0u would claim more with every release, or else less than it seems to. */
static segsum_status check_claim(const segsum_claim *claim, size_t position, char *message) {
    const struct {
        const char *member;
        uint32_t undefined;
    } masks[] = {{"kernels", claim->kernels & ~ALL_KERNELS},
                 {"dtypes", claim->dtypes & ~ALL_DTYPES},
                 {"flags", claim->flags & ~ALL_FLAGS},
                 {"reductions", claim->reductions & ~ALL_REDUCTIONS},
                 {"empties", claim->empties & ~ALL_EMPTIES}};
    for (size_t i = 0; i < COUNT_OF(masks); i++)
        if (masks[i].undefined)
            return SEGSUM_FAIL(message, SEGSUM_BAD_PLUGIN,
                               "claim %zu has the undefined bits %#" PRIx32
                               " in `%s`; list each bit that it means",
                               position, masks[i].undefined, masks[i].member);
    if ((claim->flags & SEGSUM_INT32_INDICES) && (claim->flags & SEGSUM_EITHER_INDICES))
        return SEGSUM_FAIL(message, SEGSUM_BAD_PLUGIN,
                           "claim %zu has both int32_indices and either_indices; choose one",
                           position);
    if (claim->max_width < 0 || claim->max_elements < 0)
        return SEGSUM_FAIL(message, SEGSUM_BAD_PLUGIN,
                           "claim %zu has a negative `%s`; 0 means no limit", position,
                           claim->max_width < 0 ? "max_width" : "max_elements");
    const int64_t alignment = claim->alignment;
    if (alignment < 0 || alignment > SEGSUM_MAX_ALIGNMENT || (alignment & (alignment - 1)))
        return SEGSUM_FAIL(message, SEGSUM_BAD_PLUGIN,
                           "claim %zu has alignment %" PRId64
                           "; it must be a power of two up to %d",
                           position, alignment, SEGSUM_MAX_ALIGNMENT);
    const int64_t multiple = claim->width_multiple;
    if (multiple < 0 || multiple > SEGSUM_MAX_WIDTH_MULTIPLE ||
        (claim->max_width && multiple > claim->max_width))
        return SEGSUM_FAIL(message, SEGSUM_BAD_PLUGIN,
                           "claim %zu has width_multiple %" PRId64
                           "; it must lie between 0 and %d, and not past max_width",
                           position, multiple, SEGSUM_MAX_WIDTH_MULTIPLE);
    return SEGSUM_OK;
}

segsum_status claims_copy(claim_list *list, const segsum_claim *claims, size_t count, size_t stride,
                          uint32_t abi_version, char *message) {
    if (!claims || count == 0 || count > MAX_CLAIMS)
        return SEGSUM_FAIL(message, SEGSUM_BAD_PLUGIN, "it has %zu claims; it needs 1 to %d",
                           claims ? count : 0, MAX_CLAIMS);
    if (stride < claim_sizes[1])
        return SEGSUM_FAIL(message, SEGSUM_BAD_PLUGIN,
                           "its claim_stride is %zu; set it to sizeof(segsum_claim)", stride);
    *list = (claim_list){0};
    for (; list->count < count; list->count++) {
        segsum_claim *claim = &list->rows[list->count];
        memcpy(claim, (const char *)claims + list->count * stride,
               MIN(stride, claim_sizes[abi_version]));
        TRY(check_claim(claim, list->count, message));
    }
    return SEGSUM_OK;
}

static int64_t largest_buffer(const plan_step *step) {
    return MAX(MAX(step->row_count, step->segment_count) * step->width,
               MAX(step_index_count(step), step->gather_count));
}

segsum_empty claim_empty_for(const segsum_claim *claim, const plan_step *step) {
    if (!empty_matters(step->kernel, step->reduction))
        return SEGSUM_EMPTY_ZERO;
    const segsum_empty claimed = claim_empties(claim);
    return claimed & (step->empty ? step->empty : -claimed);
}

static bool names_call(const segsum_claim *claim, segsum_dtype dtype, const plan_step *step) {
    return (claim->kernels & step->kernel) && (claim->dtypes & dtype) &&
           (reduction_or_sum(claim->reductions) & reduction_or_sum(step->reduction));
}

static bool is_for(const segsum_claim *claim, segsum_dtype dtype, const plan_step *step) {
    return names_call(claim, dtype, step) && claim_empty_for(claim, step);
}

static bool is_too_wide(const segsum_claim *claim, const plan_step *step) {
    return claim->max_width && step->width > claim->max_width;
}

static bool is_between_multiples(const segsum_claim *claim, const plan_step *step) {
    return claim->width_multiple > 1 && step->width % claim->width_multiple != 0;
}

static bool is_too_large(const segsum_claim *claim, const plan_step *step) {
    return claim->max_elements && largest_buffer(step) > claim->max_elements;
}

/* INT32_MAX itself is kept for indices that were clamped, so that they stay invalid. */
static bool outgrows_int32(const plan_step *step) {
    return MAX(MAX(step->row_count, step->segment_count), step->gather_count) >= INT32_MAX;
}

static bool outgrows_indices(const segsum_claim *claim, const plan_step *step) {
    return (claim->flags & SEGSUM_INT32_INDICES) && outgrows_int32(step);
}

segsum_dtype claim_index_dtype(const segsum_claim *claim, const call_plan *plan) {
    if (claim->flags & SEGSUM_INT32_INDICES)
        return SEGSUM_INT32;
    /* A bag's splits and gather may differ. Converting the shorter costs less. */
    const plan_step *step = plan->steps;
    const input_role longer =
        step->gather_count > step_index_count(step) ? INPUT_GATHER : INPUT_INDICES;
    const bool stays_int32 = (claim->flags & SEGSUM_EITHER_INDICES) &&
                             plan->input_dtypes[longer] == SEGSUM_INT32 && !outgrows_int32(step);
    return stays_int32 ? SEGSUM_INT32 : SEGSUM_INT64;
}

bool claims_name_reduction(const claim_list *list, segsum_kernel kernel, segsum_dtype dtype,
                           segsum_reduction reduction) {
    for (const segsum_claim *claim = list->rows; claim < list->rows + list->count; claim++)
        if (names_call(claim, dtype, &(plan_step){kernel, .reduction = reduction}))
            return true;
    return false;
}

const segsum_claim *claims_find(const claim_list *list, segsum_dtype dtype, const plan_step *step) {
    for (const segsum_claim *claim = list->rows; claim < list->rows + list->count; claim++)
        if (is_for(claim, dtype, step) && !is_too_wide(claim, step) && !is_too_large(claim, step) &&
            !is_between_multiples(claim, step) && !outgrows_indices(claim, step))
            return claim;
    return NULL;
}

int64_t claim_round_width(const segsum_claim *claim, int64_t width) {
    const int64_t multiple = MAX(claim->width_multiple, 1), above = roundup(width, multiple);
    return claim->max_width && above > claim->max_width ? claim->max_width / multiple * multiple
                                                        : above;
}

int64_t claims_round_width(const claim_list *list, segsum_dtype dtype, const plan_step *step) {
    int64_t width = step->width;
    if (claims_find(list, dtype, step))
        return width;
    for (const segsum_claim *claim = list->rows; claim < list->rows + list->count; claim++) {
        if (!is_for(claim, dtype, step) || is_too_wide(claim, step))
            continue;
        plan_step rounded = *step;
        rounded.width = claim_round_width(claim, step->width);
        if (claims_find(list, dtype, &rounded))
            return rounded.width;
        width = width == step->width ? rounded.width : width;
    }
    return width;
}

static segsum_status explain_gap(const claim_list *list, segsum_dtype dtype, const plan_step *step,
                                 char *message) {
    for (const segsum_claim *claim = list->rows; claim < list->rows + list->count; claim++) {
        if (!is_for(claim, dtype, step))
            continue;
        if (is_too_wide(claim, step))
            return SEGSUM_FAIL(message, SEGSUM_UNSUPPORTED, "claims widths up to %" PRId64 " only",
                               claim->max_width);
        if (is_between_multiples(claim, step))
            return SEGSUM_FAIL(message, SEGSUM_UNSUPPORTED,
                               "claims widths that are a multiple of %" PRId64 " only",
                               claim->width_multiple);
        if (is_too_large(claim, step))
            return SEGSUM_FAIL(message, SEGSUM_UNSUPPORTED,
                               "claims up to %" PRId64 " elements only", claim->max_elements);
        return SEGSUM_FAIL(message, SEGSUM_UNSUPPORTED, "claims int32 indices only");
    }
    const char *reduction = segsum_reduction_name(reduction_or_sum(step->reduction));
    if (claims_name_reduction(list, step->kernel, dtype, step->reduction))
        return SEGSUM_FAIL(message, SEGSUM_UNSUPPORTED,
                           "does not claim the \"%s\" convention for an empty %s",
                           segsum_empty_name(step->empty), reduction);
    if (claims_name(list, step->kernel, dtype))
        return SEGSUM_FAIL(message, SEGSUM_UNSUPPORTED, "does not claim %s for the %s kernel in %s",
                           reduction, kernel_name(step->kernel), segsum_dtype_name(dtype));
    return SEGSUM_FAIL(message, SEGSUM_UNSUPPORTED, "does not claim the %s kernel in %s",
                       kernel_name(step->kernel), segsum_dtype_name(dtype));
}

segsum_status claims_cover(const claim_list *list, const call_plan *plan, segsum_claim *terms,
                           char *message) {
    /* A promise must hold for every step; a need or a weakness counts if one step has it. */
    const uint32_t promises = SEGSUM_DETERMINISTIC | SEGSUM_VALIDATES_INDICES |
                              SEGSUM_BATCH_INVARIANT | SEGSUM_EITHER_INDICES;
    *terms = (segsum_claim){.accuracy = SEGSUM_BOUNDED, .flags = promises};
    for (const plan_step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        const segsum_claim *claim = claims_find(list, plan->output.dtype, step);
        if (!claim)
            return explain_gap(list, plan->output.dtype, step, message);
        terms->accuracy = MIN(terms->accuracy, claim->accuracy);
        terms->alignment = MAX(terms->alignment, claim->alignment);
        terms->empties |= claim_empty_for(claim, step);
        terms->flags = (terms->flags & (claim->flags | ~promises)) | (claim->flags & ~promises);
    }
    return SEGSUM_OK;
}

static bool has_negative_id(const segsum_request *request) {
    for (int64_t i = 0; i < request->indices.shape[0]; i++)
        if (integer_at(&request->indices, i) < 0)
            return true;
    return false;
}

static bool has_nan(const segsum_tensor *values) {
    const int64_t count = dtype_is_float(values->dtype) ? tensor_count(values) : 0;
    for (int64_t i = 0; i < count; i++)
        if (isnan(real_at(values, i)))
            return true;
    return false;
}

segsum_status claims_admit(const segsum_claim *terms, const segsum_request *request,
                           char *message) {
    if ((terms->flags & SEGSUM_NEEDS_NON_NEGATIVE_IDS) && takes_unsorted_ids(request->op) &&
        has_negative_id(request))
        return SEGSUM_FAIL(message, SEGSUM_UNSUPPORTED, "claims non-negative ids only");
    if ((terms->flags & SEGSUM_NEEDS_NO_NAN) && is_extreme(request->reduction) &&
        has_nan(&request->values))
        return SEGSUM_FAIL(message, SEGSUM_UNSUPPORTED, "claims values without NaN only");
    return SEGSUM_OK;
}

segsum_status claims_accept(const claim_list *list, const segsum_request *request,
                            const call_plan *plan, segsum_claim *terms, char *message) {
    TRY(claims_cover(list, plan, terms, message));
    return claims_admit(terms, request, message);
}
