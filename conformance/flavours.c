#include "conformance/flavours.h"

#include "base/random.h"

static segsum_dtype dtypes_in(flavour_set set, segsum_reduction reduction) {
    return set >> 8 * __builtin_ctz(reduction) & ALL_DTYPES;
}

size_t flavour_place(segsum_kernel kernel, flavour wanted) {
    const size_t call = __builtin_ctz(kernel) * REDUCTION_COUNT + __builtin_ctz(wanted.reduction);
    return call * DTYPE_COUNT + __builtin_ctz(wanted.dtype);
}

segsum_kernel kernel_at(size_t place) {
    return 1U << place / DTYPE_COUNT / REDUCTION_COUNT;
}

flavour flavour_at(size_t place) {
    return (flavour){1U << place / DTYPE_COUNT % REDUCTION_COUNT, 1U << place % DTYPE_COUNT};
}

bool flavour_is_claimed(const claim_list *claims, segsum_kernel kernel, flavour wanted) {
    return call_exists(kernel, wanted.dtype, wanted.reduction) &&
           claims_name_reduction(claims, kernel, wanted.dtype, wanted.reduction);
}

flavour_set flavours_of_kernel(segsum_kernel kernel) {
    flavour_set set = 0;
    for (segsum_reduction reduction = 1; reduction & ALL_REDUCTIONS; reduction <<= 1)
        for (segsum_dtype dtype = 1; dtype & ALL_DTYPES; dtype <<= 1)
            set |= call_exists(kernel, dtype, reduction) ? FLAVOURS(reduction, dtype) : 0;
    return set;
}

flavour_set flavours_with_empty(const claim_list *claims, segsum_kernel kernels,
                                segsum_empty empties) {
    flavour_set set = 0;
    for (const segsum_claim *claim = claims->rows; claim < claims->rows + claims->count; claim++)
        if ((claim->kernels & kernels) && (claim_empties(claim) & empties))
            set |= FLAVOURS(reduction_or_sum(claim->reductions), claim->dtypes);
    return set;
}

flavour_set flavours_named(const claim_list *claims, segsum_kernel kernels) {
    return flavours_with_empty(claims, kernels, ~0U);
}

flavour_set flavours_covered(const claim_list *claims, const plan_step *sizes) {
    flavour_set set = 0;
    plan_step step = *sizes;
    for (step.reduction = 1; step.reduction & ALL_REDUCTIONS; step.reduction <<= 1)
        for (segsum_dtype dtype = 1; dtype & ALL_DTYPES; dtype <<= 1)
            set |= claims_find(claims, dtype, &step) ? FLAVOURS(step.reduction, dtype) : 0;
    return set;
}

static uint32_t draw_bit(random_stream *stream, uint32_t bits) {
    for (int64_t skipped = random_below(stream, __builtin_popcount(bits)); skipped > 0; skipped--)
        bits &= bits - 1;
    return bits & -bits;
}

flavour flavour_draw(flavour_set choices, uint64_t chance) {
    segsum_reduction reductions = 0;
    for (segsum_reduction reduction = 1; reduction & ALL_REDUCTIONS; reduction <<= 1)
        reductions |= dtypes_in(choices, reduction) ? reduction : 0;
    random_stream stream = {chance};
    const segsum_reduction reduction = draw_bit(&stream, reductions);
    return (flavour){reduction, draw_bit(&stream, dtypes_in(choices, reduction))};
}
