#include "conformance/chosen_case.h"

#include "conformance/search/random_case.h"

#include <sys/param.h>

/* A claim that lets through one case in 30 fails to find one 1 time in 5,000. */
enum { MAX_STAND_INS = 256 };

static bool is_named(const claim_list *claims, const suite_case *tried) {
    return claims_name_reduction(claims, tried->kernel, tried->dtype, tried->reduction);
}

static void set_flavour(const case_suite *suite, flavour wanted, chosen_case *chosen) {
    chosen->tried.reduction = wanted.reduction;
    chosen->tried.dtype = wanted.dtype;
    chosen->name = suite_name(suite, &chosen->tried, wanted.reduction);
    chosen->tried.name = chosen->name.text;
}

/* The flavours that the random case of the present number can have, under these claims. The two
 * series share none, and the first does not know its kernel until it is built. */
static flavour_set random_flavours(const claim_list *claims, const case_suite *suite,
                                   const suite_case *tried) {
    if (!tried->choices) {
        const segsum_dtype dtype = random_sum_dtype(suite->seed, tried->random_index);
        return selection_matches(suite->selection, suite_name(suite, tried, SEGSUM_SUM).text, dtype)
                   ? FLAVOURS(SEGSUM_SUM, dtype) & flavours_named(claims, ALL_KERNELS & ~SEGSUM_BAG)
                   : 0;
    }
    const segsum_kernel kernel = random_reduction_kernel(suite->seed, tried->random_index);
    const flavour_set named = flavours_named(claims, kernel) & flavours_of_kernel(kernel) &
                              (kernel == SEGSUM_BAG ? ALL_FLAVOURS : ~PLAIN_SUMS);
    return named ? named & suite_select(suite, tried) : 0;
}

/* Builds the random case of that number, if it is selected and a claim names it. */
static bool build_if_named(const claim_list *claims, const case_suite *suite, int64_t index,
                           chosen_case *chosen) {
    suite_case *tried = &chosen->tried;
    tried->random_index = index;
    const flavour_set choices = random_flavours(claims, suite, tried);
    if (!choices)
        return false;
    set_flavour(suite, flavour_draw(choices, suite->seed * MAX_RANDOM_CASES + (uint64_t)index),
                chosen);
    problem_free(&chosen->problem);
    suite_build(suite, tried, &chosen->problem, (char[MESSAGE_SIZE]){0});
    tried->kernel = operator_of(chosen->problem.op)->kernel;
    return is_named(claims, tried);
}

/* Of N cases, number i is followed by i + N, i + 2N and so on. Each is an ordinary random case
 * under its own name, so a rerun line means the same for every plugin. */
static case_standing choose_random_case(const claim_list *claims, const case_suite *suite,
                                        chosen_case *chosen) {
    int64_t index = chosen->tried.random_index, first_named = -1;
    chosen->tried.claims = claims;
    for (int tries = 0; tries < MAX_STAND_INS && index < MAX_RANDOM_CASES;
         tries++, index += suite->random_count) {
        if (!build_if_named(claims, suite, index, chosen))
            continue;
        if (trial_is_claimed(claims, &chosen->problem)) {
            chosen->tried.built = &chosen->problem;
            return CASE_NAMED;
        }
        first_named = first_named < 0 ? index : first_named;
    }
    return first_named >= 0 && build_if_named(claims, suite, first_named, chosen) ? CASE_NAMED
                                                                                  : CASE_UNNAMED;
}

static flavour_set flavours_covered_once_rounded(const claim_list *claims,
                                                 const sweep_case *sweep) {
    flavour_set covered = flavours_covered(claims, &sweep->sizes);
    for (const segsum_claim *claim = claims->rows; claim < claims->rows + claims->count; claim++) {
        if (claim->width_multiple <= 1)
            continue;
        plan_step rounded = sweep->sizes;
        rounded.width = roundup(rounded.width, claim->width_multiple);
        covered |= flavours_covered(claims, &rounded);
    }
    return covered;
}

/* Half of the sweeps do, for a plugin that takes either, and a sweep's dtypes take turns. The
 * operator without gaps has only int64 ids. */
static bool gets_int32_indices(const sweep_case *sweep, segsum_dtype dtype) {
    const call_plan narrow = {
        .steps = {sweep->sizes},
        .input_dtypes = {[INPUT_INDICES] = SEGSUM_INT32, [INPUT_GATHER] = SEGSUM_INT32}};
    const segsum_claim either = {.flags = sweep->claim_flags & SEGSUM_EITHER_INDICES};
    return claim_index_dtype(&either, &narrow) == SEGSUM_INT32 &&
           sweep->sizes.kernel != SEGSUM_SORTED_NO_GAPS &&
           ((sweep->chance >> 32) + __builtin_ctz(dtype)) % 2;
}

/* In a flavour that the claims cover the whole case in, or else in one that they name. */
static case_standing choose_sweep(const claim_list *claims, const case_suite *suite,
                                  chosen_case *chosen) {
    sweep_case *sweep = &chosen->sweep;
    *sweep = *chosen->tried.sweep;
    chosen->tried.sweep = sweep;
    /* A case that names a convention has a twin that names none, so nothing is left out with it. */
    const segsum_empty empty = sweep->sizes.empty;
    const flavour_set named =
        suite_select(suite, &chosen->tried) &
        flavours_with_empty(claims, chosen->tried.kernel, empty ? empty : ALL_EMPTIES);
    if (!named)
        return sweep->fit == FIT_ALWAYS || empty ? CASE_POINTLESS : CASE_UNNAMED;

    const flavour_set covered = named & flavours_covered_once_rounded(claims, sweep);
    flavour_set choices = covered ? covered : named;
    /* Most of a special mix's special numbers are floats. */
    if (sweep->values == VALUES_SPECIAL_MIX && (choices & FLAVOURS(ALL_REDUCTIONS, FLOAT_DTYPES)))
        choices &= FLAVOURS(ALL_REDUCTIONS, FLOAT_DTYPES);
    /* A bag with weights has one run for all dtypes, so none of them may be the favourite. */
    const segsum_dtype plain = sweep->is_weighted ? 0 : likeliest_dtype(choices & PLAIN_SUMS);
    set_flavour(suite, plain ? (flavour){SEGSUM_SUM, plain} : flavour_draw(choices, sweep->chance),
                chosen);
    sweep->sizes.reduction = chosen->tried.reduction;
    const bool is_kept = sweep_fit_to(sweep, claims, chosen->tried.dtype);
    sweep->has_int32_indices = gets_int32_indices(sweep, chosen->tried.dtype);
    chosen->tried.size = sweep->sizes.row_count * sweep->sizes.width;
    return is_kept ? CASE_NAMED : CASE_POINTLESS;
}

case_standing choose_case(const claim_list *claims, const case_suite *suite,
                          const suite_case *original, chosen_case *chosen) {
    chosen->tried = *original;
    chosen->problem = (sum_problem){0};
    if (original->entry)
        return is_named(claims, original) ? CASE_NAMED : CASE_UNNAMED;
    return (original->sweep ? choose_sweep : choose_random_case)(claims, suite, chosen);
}

void forget_built_problem(chosen_case *chosen) {
    problem_free(&chosen->problem);
    chosen->tried.built = NULL;
}
