/* Shrinks random cases under predicates that stand for mistakes in kernels. */
#include "conformance/search/shrink.h"

#include "conformance/search/outline.h"
#include "conformance/search/random_case.h"
#include "tests/unit.h"

#include <math.h>

enum { SEED = 3, CASES_EACH = 24, MEMORY_LIMIT = 1 << 30, AMPLE_SECONDS = 3600 };

typedef bool mistake(const sum_problem *problem);

typedef struct {
    mistake *shows;
    problem_outline original;
    int tests;
} trial;

static bool still_fails(void *context, const sum_problem *candidate) {
    trial *run = context;
    const problem_outline outline = outline_of(candidate);
    assert_in_range(outline.output_count, 1, run->original.output_count);
    assert_int_equal(outline.has_bad_index, run->original.has_bad_index);
    run->tests++;
    return run->shows(candidate);
}

static double value_at(const sum_problem *problem, int64_t i) {
    const segsum_tensor *values = &problem->inputs[INPUT_VALUES].view;
    return dtype_is_float(values->dtype) ? real_at(values, i) : (double)integer_at(values, i);
}

static int64_t value_count(const sum_problem *problem) {
    return tensor_count(&problem->inputs[INPUT_VALUES].view);
}

/* The random cases are of this kernel and reduction, in bfloat16; with no kernel, plain sums. */
static segsum_kernel drawn_kernel;
static segsum_reduction drawn_reduction;

static sum_problem draw_case(int64_t *index) {
    sum_problem problem;
    while (drawn_kernel && random_reduction_kernel(SEED, *index) != drawn_kernel)
        ++*index;
    assert_in_range(*index, 0, 5000);
    if (drawn_kernel)
        random_reduction_build(SEED, *index, drawn_reduction, SEGSUM_BFLOAT16, &problem);
    else
        random_sum_build(SEED, *index, &problem);
    ++*index;
    return problem;
}

static sum_problem next_failing(mistake *shows, int64_t *index) {
    for (;;) {
        sum_problem problem = draw_case(index);
        if (shows(&problem))
            return problem;
        problem_free(&problem);
    }
}

/* The worst results. */
typedef struct {
    int64_t values, terms, outputs, rank, tests, unsimplified;
} extremes;

static void raise_to(int64_t *most, int64_t value) {
    *most = value > *most ? value : *most;
}

static extremes shrink_cases(mistake *shows) {
    extremes most = {0};
    int64_t index = 0;
    for (int i = 0; i < CASES_EACH; i++) {
        sum_problem problem = next_failing(shows, &index);
        problem.max_bytes = MEMORY_LIMIT;
        const attributes before = problem.attrs;
        trial run = {shows, outline_of(&problem)};
        shrink(&problem, still_fails, &run, AMPLE_SECONDS);
        assert_true(shows(&problem));
        assert_int_equal(problem.max_bytes, MEMORY_LIMIT);
        assert_true(problem.attrs.reduction == before.reduction &&
                    problem.attrs.empty == before.empty);

        int64_t unsimplified = 0;
        for (int64_t at = 0; at < value_count(&problem); at++)
            unsimplified += value_at(&problem, at) != 0 && value_at(&problem, at) != 1;
        raise_to(&most.unsimplified, unsimplified);
        raise_to(&most.values, value_count(&problem));
        raise_to(&most.terms, problem.inputs[INPUT_GATHER].view.shape[0]);
        raise_to(&most.outputs, outline_of(&problem).output_count);
        raise_to(&most.rank, problem.inputs[INPUT_VALUES].view.rank);
        raise_to(&most.tests, run.tests);
        problem_free(&problem);
    }
    return most;
}

static bool always(const sum_problem *problem) {
    (void)problem;
    return true;
}

/* Segments longer than one vector of 32 lose what is left after the last whole one. */
static bool drops_tail(const sum_problem *problem) {
    if (!takes_splits(problem->op) || outline_of(problem).has_bad_index)
        return false;
    const segsum_tensor *values = &problem->inputs[INPUT_VALUES].view;
    const int64_t *splits = problem->inputs[INPUT_INDICES].view.data;
    const int64_t width = shape_product(values->shape + 1, values->rank - 1);
    for (int64_t end = 1; end < problem->inputs[INPUT_INDICES].view.shape[0]; end++) {
        const int64_t length = splits[end] - splits[end - 1];
        for (int64_t row = splits[end] - length % 32; length > 32 && row < splits[end]; row++)
            if (value_at(problem, row * width) != 0)
                return true;
    }
    return false;
}

static bool mishandles_nan(const sum_problem *problem) {
    for (int64_t i = 0, count = value_count(problem); i < count; i++)
        if (isnan(value_at(problem, i)))
            return !outline_of(problem).has_bad_index;
    return false;
}

static bool skips_gaps(const sum_problem *problem) {
    if (problem->op != SEGSUM_SORTED_SEGMENT_SUM || outline_of(problem).has_bad_index)
        return false;
    const int64_t *ids = problem->inputs[INPUT_INDICES].view.data;
    for (int64_t row = 1; row < problem->inputs[INPUT_INDICES].view.shape[0]; row++)
        if (ids[row] > ids[row - 1] + 1)
            return true;
    return false;
}

static bool accepts_bad_indices(const sum_problem *problem) {
    return outline_of(problem).has_bad_index;
}

static bool narrows_indices(const sum_problem *problem) {
    if (!accepts_bad_indices(problem))
        return false;
    sum_problem narrowed = *problem;
    shared_tensor_copy(&narrowed.inputs[INPUT_INDICES], &problem->inputs[INPUT_INDICES].view);
    int64_t *indices = narrowed.inputs[INPUT_INDICES].view.data;
    for (int64_t i = 0; i < narrowed.inputs[INPUT_INDICES].view.shape[0]; i++)
        indices[i] = (int32_t)indices[i];
    const bool looks_valid = !accepts_bad_indices(&narrowed);
    shared_tensor_free(&narrowed.inputs[INPUT_INDICES]);
    return looks_valid;
}

static bool loses_second_pass(const sum_problem *problem) {
    const segsum_request request = problem_request(problem);
    call_plan plan;
    segsum_error error;
    return plan_make(&request, &plan, &error) == SEGSUM_OK && plan.step_count > 1;
}

static bool loses_carry(const sum_problem *problem) {
    return problem->op != SEGSUM_REDUCE_SUM && problem->inputs[INPUT_VALUES].view.shape[0] > 1024 &&
           !accepts_bad_indices(problem);
}

TEST(any_case_shrinks_to_almost_nothing) {
    const extremes most = shrink_cases(always);
    assert_in_range(most.values, 0, 2);
    assert_in_range(most.outputs, 1, 3);
    assert_in_range(most.rank, 0, 2);
    assert_int_equal(most.unsimplified, 0);
}

TEST(a_dropped_tail_needs_one_vector_and_one_value) {
    const extremes most = shrink_cases(drops_tail);
    assert_int_equal(most.values, 33);
    assert_int_equal(most.outputs, 1);
    assert_int_equal(most.unsimplified, 0);
    assert_in_range(most.tests, 1, 300);
}

TEST(one_value_is_found_among_thousands) {
    const extremes most = shrink_cases(mishandles_nan);
    assert_int_equal(most.values, 1);
    assert_int_equal(most.outputs, 1);
    assert_in_range(most.tests, 1, 100);
}

TEST(gaps_close_to_one_segment) {
    const extremes most = shrink_cases(skips_gaps);
    assert_int_equal(most.values, 2);
    assert_int_equal(most.outputs, 3);
}

TEST(bad_indices_stay_bad_in_the_same_way) {
    assert_in_range(shrink_cases(accepts_bad_indices).values, 0, 3);
    assert_in_range(shrink_cases(narrows_indices).values, 0, 3);
}

TEST(axes_that_do_not_matter_go) {
    const extremes most = shrink_cases(loses_second_pass);
    assert_int_equal(most.rank, 3);
    assert_int_equal(most.values, 8);
}

TEST(a_failure_that_needs_its_size_costs_few_tests) {
    const extremes most = shrink_cases(loses_carry);
    assert_int_equal(most.values, 1025);
    assert_int_equal(most.outputs, 1);
    assert_int_equal(most.unsimplified, 0);
    assert_in_range(most.tests, 1, 1000);
}

static bool drops_weights(const sum_problem *problem) {
    const segsum_tensor *weights = &problem->inputs[INPUT_WEIGHTS].view;
    for (int64_t i = 0; i < weights->shape[0]; i++)
        if (real_at(weights, i) != 1 && !accepts_bad_indices(problem))
            return true;
    return false;
}

TEST(other_reductions_shrink_as_far_and_keep_their_attributes) {
    drawn_reduction = SEGSUM_MAX;
    for (drawn_kernel = 1; drawn_kernel & ALL_KERNELS; drawn_kernel <<= 1)
        if (drawn_kernel != SEGSUM_SORTED_NO_GAPS) {
            const extremes most = shrink_cases(always);
            assert_in_range(most.values, 0, 2);
            assert_in_range(most.terms, 0, 2);
            assert_in_range(most.outputs, 1, 3);
        }
    drawn_kernel = SEGSUM_BAG;
    drawn_reduction = SEGSUM_SUM;
    const extremes most = shrink_cases(drops_weights);
    assert_true(most.values == 1 && most.terms == 1 && most.outputs == 1);
    drawn_kernel = 0;
}

TEST(without_time_nothing_is_tested) {
    int64_t index = 0;
    sum_problem problem = next_failing(loses_carry, &index);
    const void *values = problem.inputs[INPUT_VALUES].view.data;
    trial run = {loses_carry, outline_of(&problem)};
    shrink(&problem, still_fails, &run, 0);
    assert_int_equal(run.tests, 0);
    assert_ptr_equal(problem.inputs[INPUT_VALUES].view.data, values);
    problem_free(&problem);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_case_shrinks_to_almost_nothing),
        cmocka_unit_test(a_dropped_tail_needs_one_vector_and_one_value),
        cmocka_unit_test(one_value_is_found_among_thousands),
        cmocka_unit_test(gaps_close_to_one_segment),
        cmocka_unit_test(bad_indices_stay_bad_in_the_same_way),
        cmocka_unit_test(axes_that_do_not_matter_go),
        cmocka_unit_test(a_failure_that_needs_its_size_costs_few_tests),
        cmocka_unit_test(other_reductions_shrink_as_far_and_keep_their_attributes),
        cmocka_unit_test(without_time_nothing_is_tested),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
