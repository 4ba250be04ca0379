#include "conformance/casting.h"

#include "conformance/search/random_case.h"

/* A claim that lets through one case in 30 fails to find one 1 time in 5,000. */
enum { MAX_STAND_INS = 256 };

bool is_optional_case(const suite_case *from_file) {
    return !(FLAVOURS(from_file->reduction, from_file->dtype) &
             standard_flavours(operator_of(from_file->entry->op)->kernel));
}

/* Whether the claim names all that is optional in the case. The rest it need not cover. */
static bool asks_for(const segsum_claim *claim, const suite_case *tried) {
    const segsum_kernel kernel = operator_of(tried->entry->op)->kernel;
    const plan_step step = {kernel, .reduction = tried->reduction, .empty = tried->empty};
    return (kernel != SEGSUM_BAG || (claim->kernels & kernel)) &&
           (!dtype_is_half(tried->dtype) || (claim->dtypes & tried->dtype)) &&
           (reduction_or_sum(claim->reductions) & tried->reduction) &&
           claim_empty_for(claim, &step);
}

static casting cast_file_case(const claim_list *claims, const suite_case *tried) {
    bool takes_part = tried->is_users_own || claims->count == 0 || !is_optional_case(tried);
    for (size_t i = 0; i < claims->count && !takes_part; i++)
        takes_part = asks_for(&claims->rows[i], tried);
    return takes_part ? CAST_TAKES_PART : CAST_UNCLAIMED;
}

static void settle(const case_suite *suite, flavour chosen, cast_case *cast) {
    cast->tried.reduction = chosen.reduction;
    cast->tried.dtype = chosen.dtype;
    cast->name = suite_name(suite, &cast->tried, chosen.reduction);
    cast->tried.name = cast->name.text;
}

/* These two settle the random case of the present number, and say whether it is worth building. */

static bool settle_random_sum(const claim_list *claims, const case_suite *suite, cast_case *cast) {
    const segsum_dtype dtype = random_sum_dtype(suite->seed, cast->tried.random_index);
    settle(suite, (flavour){SEGSUM_SUM, dtype}, cast);
    return claims_name_reduction(claims, ALL_KERNELS & ~SEGSUM_BAG, dtype, SEGSUM_SUM) &&
           selection_matches(suite->selection, cast->tried.name, dtype);
}

static bool settle_random_reduction(const claim_list *claims, const case_suite *suite,
                                    cast_case *cast) {
    const int64_t index = cast->tried.random_index;
    const segsum_kernel kernel = random_reduction_kernel(suite->seed, index);
    flavour_set choices = flavours_named(claims, kernel) & ~standard_flavours(kernel);
    if (choices)
        choices &= flavours_of_kernel(kernel) & suite_select(suite, &cast->tried);
    if (!choices)
        return false;
    settle(suite, flavour_draw(choices, suite->seed * MAX_RANDOM_CASES + (uint64_t)index), cast);
    return true;
}

static bool build_if_claimed(const claim_list *claims, const case_suite *suite, cast_case *cast) {
    char unused[SEGSUM_MESSAGE_SIZE];
    if (!suite_build(suite, &cast->tried, &cast->problem, unused))
        return false;
    if (trial_is_claimed(claims, &cast->problem))
        cast->tried.built = &cast->problem;
    else
        problem_free(&cast->problem);
    return cast->tried.built;
}

static bool names_optional_flavours(const claim_list *claims) {
    return flavours_named(claims, SEGSUM_BAG) || flavours_named(claims, ALL_KERNELS) & ~PLAIN_SUMS;
}

/* Of N cases, number i is followed by i + N, i + 2N and so on. Each is an ordinary random case
 * under its own name, so a rerun line means the same for every plugin. */
static casting cast_random_case(const claim_list *claims, const case_suite *suite,
                                cast_case *cast) {
    const suite_case original = cast->tried;
    if (original.choices && claims->count > 0 && !names_optional_flavours(claims))
        return CAST_UNCLAIMED;
    for (int tries = 0; tries < MAX_STAND_INS && cast->tried.random_index < MAX_RANDOM_CASES;
         tries++, cast->tried.random_index += suite->random_count)
        if ((original.choices ? settle_random_reduction : settle_random_sum)(claims, suite, cast) &&
            build_if_claimed(claims, suite, cast))
            return CAST_TAKES_PART;

    cast->tried = original;
    if (original.choices && claims->count > 0)
        return CAST_UNCLAIMED;
    if (original.choices)
        settle(suite, flavour_draw(suite_select(suite, &original), 0), cast);
    else
        settle_random_sum(claims, suite, cast);
    return CAST_TAKES_PART;
}

/* In a flavour that the plugin takes the whole case in, or else names the kernel in. */
static casting cast_sweep(const claim_list *claims, const case_suite *suite, cast_case *cast) {
    sweep_case *sweep = &cast->sweep;
    *sweep = *cast->tried.sweep;
    cast->tried.sweep = sweep;
    const segsum_kernel kernel = sweep->sizes.kernel;
    const flavour_set selected = suite_select(suite, &cast->tried);
    const flavour_set named = selected & flavours_named(claims, kernel);
    const flavour_set covered = named ? named & flavours_covered(claims, &sweep->sizes) : 0;
    const flavour_set skipped = claims->count ? selected & standard_flavours(kernel) : selected;
    /* Other numbers of threads, and a claim's limits, matter only where something is claimed. */
    if (!named && (cast->tried.team || sweep->fit == FIT_ALWAYS))
        return CAST_POINTLESS;
    if (!named && !skipped)
        return CAST_UNCLAIMED;

    const flavour_set choices = covered ? covered : named ? named : skipped;
    /* A bag with weights has one run for all dtypes, so none of them may be the favourite. */
    const segsum_dtype plain = sweep->is_weighted ? 0 : likeliest_dtype(choices & PLAIN_SUMS);
    settle(suite, plain ? (flavour){SEGSUM_SUM, plain} : flavour_draw(choices, sweep->chance),
           cast);
    sweep->sizes.reduction = cast->tried.reduction;
    const bool is_kept = sweep_fit_to(sweep, claims, cast->tried.dtype);
    cast->tried.size = sweep->sizes.row_count * sweep->sizes.width;
    return is_kept ? CAST_TAKES_PART : CAST_POINTLESS;
}

casting cast_for(const claim_list *claims, const case_suite *suite, const suite_case *original,
                 cast_case *cast) {
    cast->tried = *original;
    cast->problem = (sum_problem){0};
    if (original->entry)
        return cast_file_case(claims, original);
    return (original->sweep ? cast_sweep : cast_random_case)(claims, suite, cast);
}
