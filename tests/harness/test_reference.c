/* The reference and its explanations over whole outputs, against sums worked out another way. */
#include "base/random.h"
#include "conformance/search/outline.h"
#include "conformance/search/random_case.h"
#include "conformance/sweeps/sweep.h"
#include "core/request.h"
#include "harness/reference/exact_values.h"
#include "harness/reference/judge.h"
#include "harness/reference/plain_sums.h"
#include "tests/unit.h"

#include <math.h>
#include <string.h>

static char message[SEGSUM_MESSAGE_SIZE];

/* Where value i belongs in the output; -1 if it is dropped. `segment` follows ragged rows. */
static int64_t destination(const segsum_request *request, int64_t i, int64_t *segment) {
    const segsum_tensor *values = &request->values;
    const int64_t *indices = request->indices.data;
    if (takes_axes(request->op)) {
        int64_t place = 0, stride = 1;
        for (int32_t axis = values->rank - 1; axis >= 0; i /= values->shape[axis--])
            if (!(request_reduced_axes(request) >> axis & 1)) {
                place += i % values->shape[axis] * stride;
                stride *= values->shape[axis];
            }
        return place;
    }
    const int64_t width = tensor_count(values) / values->shape[0], row = i / width;
    while (takes_splits(request->op) && indices[*segment + 1] <= row)
        ++*segment;
    const int64_t id = takes_splits(request->op) ? *segment : indices[row];
    return id < 0 ? -1 : id * width + i % width;
}

static void add_to(const segsum_tensor *tensor, int64_t i, double amount) {
    set_integer(tensor, i, (int64_t)(number_at(tensor, i) + amount));
}

/* The right sums of exact values pass, and one element that is off by one is found. */
static void hold_against_a_scatter(const sum_problem *problem, random_stream *random) {
    const segsum_request request = problem_request(problem);
    call_plan plan;
    segsum_error error;
    shared_tensor shared;
    plan_make(&request, &plan, &error);
    shared_tensor_copy(&shared, &plan.output);
    const segsum_tensor *output = &shared.view;
    assert_true(has_contract_shape(&request, output));
    segsum_tensor misshapen = *output;
    misshapen.shape[0]++;
    misshapen.rank += misshapen.rank == 0;
    assert_false(has_contract_shape(&request, &misshapen));
    const segment_map map = map_segments(&request, output);
    write_exact_values(&request, output, 0, 1);
    for (int64_t i = 0, segment = 0; i < tensor_count(&request.values); i++) {
        const int64_t place = destination(&request, i, &segment);
        const int64_t into = segment_of_term(&map, i / map.width);
        assert_int_equal(into < 0 ? -1 : into * map.width + i % map.width, place);
        const double value = number_at(&request.values, i);
        assert_true(value >= 1 && value <= 4);
        if (place >= 0)
            add_to(output, place, value);
    }
    mismatch found;
    assert_true(judge_output(&request, output, &(segsum_claim){0}, &found));
    assert_true(output_is_plainly_right(&request, output, &(segsum_claim){0}, true));

    const int64_t last = tensor_count(output) - 1,
                  choices[] = {0, last, random_below(random, last + 1)};
    for (size_t i = 0; i < COUNT_OF(choices); i++) {
        add_to(output, choices[i], -1);
        assert_false(output_is_plainly_right(&request, output, &(segsum_claim){0}, true) ||
                     judge_output(&request, output, &(segsum_claim){0}, &found));
        assert_true(found.count == 1 && found.element == choices[i]);
        add_to(output, choices[i], 1);
    }
    shared_tensor_free(&shared);
}

TEST(random_cases_agree_with_a_plain_scatter) {
    random_stream random = {1};
    for (int64_t index = 0; index < 250; index++) {
        sum_problem problem;
        random_sum_build(3, index, &problem);
        if (!outline_of(&problem).has_bad_index && tensor_count(&problem.inputs->view) < 20000)
            hold_against_a_scatter(&problem, &random);
        problem_free(&problem);
    }
}

TEST(so_do_cases_of_several_windows_and_strips) {
    const plan_step sizes[] = {{SEGSUM_UNSORTED, 9000, 300, 3700},
                               {SEGSUM_SORTED, 9000, 1, 9000},
                               {SEGSUM_RAGGED, 5, 8200, 3}};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        sum_problem problem;
        sweep_build(&(sweep_case){.sizes = sizes[i]}, SEGSUM_FLOAT32, &problem);
        hold_against_a_scatter(&problem, &(random_stream){i});
        problem_free(&problem);
    }
}

static void write_rounded_results(const segsum_request *request, const segsum_tensor *output) {
    const segment_map map = map_segments(request, output);
    double *sums = must(calloc((size_t)tensor_count(output), sizeof *sums));
    double *counts = must(calloc((size_t)map.segment_count, sizeof *counts));
    for (int64_t term = 0; term < count_terms(&map); term++) {
        const int64_t segment = segment_of_term(&map, term);
        for (int64_t column = 0; column < map.width && segment >= 0; column++) {
            counts[segment] += column == 0;
            sums[segment * map.width + column] +=
                (map.weights ? real_at(map.weights, term) : 1) *
                real_at(&request->values, row_of_term(&map, term) * map.width + column);
        }
    }
    const double if_empty =
        empty_convention(&map, &(segsum_claim){0}) == SEGSUM_EMPTY_IDENTITY ? NAN : 0;
    for (int64_t i = 0; i < tensor_count(output); i++)
        set_real(output, i,
                 request->reduction != SEGSUM_MEAN ? sums[i]
                 : counts[i / map.width] > 0       ? sums[i] / counts[i / map.width]
                                                   : if_empty);
    free(counts);
    free(sums);
}

/* Returns whether the short cut took the output. It must not take one with a bit changed. */
static bool hold_short_cut_against_judge(const segsum_request *request, const call_plan *plan) {
    static const segsum_claim strictest[] = {
        {.accuracy = SEGSUM_BOUNDED},
        {.accuracy = SEGSUM_BOUNDED, .flags = SEGSUM_NARROW_ACCUMULATOR}};
    shared_tensor shared;
    shared_tensor_copy(&shared, &plan->output);
    const segsum_tensor *output = &shared.view;
    write_rounded_results(request, output);
    const bool is_taken = output_is_plainly_right(request, output, strictest, false);
    for (size_t i = 0; i < COUNT_OF(strictest) && is_taken; i++)
        assert_true(judge_output(request, output, &strictest[i], &(mismatch){0}));
    const int64_t last = tensor_count(output) - 1;
    const bool was_nan = isnan(real_at(output, last));
    set_bits(output, last, was_nan ? 0 : bits_at(output, last) ^ 1);
    assert_false(is_taken && output_is_plainly_right(request, output, strictest, false));
    shared_tensor_free(&shared);
    return is_taken;
}

TEST(what_the_short_cut_takes_the_judge_takes_too) {
    const segsum_dtype dtypes[] = {SEGSUM_FLOAT32, SEGSUM_FLOAT16, SEGSUM_BFLOAT16};
    int valid_count = 0, taken_count = 0;
    for (int64_t index = 0; index < 900; index++) {
        const bool is_mean =
            index % 2 && random_reduction_kernel(5, index) != SEGSUM_SORTED_NO_GAPS;
        sum_problem problem;
        random_reduction_build(5, index, is_mean ? SEGSUM_MEAN : SEGSUM_SUM, dtypes[index % 3],
                               &problem);
        const segsum_request request = problem_request(&problem);
        call_plan plan;
        segsum_error error;
        if (plan_make(&request, &plan, &error) == SEGSUM_OK &&
            request_scan_indices(&request, &error) == SEGSUM_OK) {
            valid_count++;
            taken_count += hold_short_cut_against_judge(&request, &plan);
        }
        problem_free(&problem);
    }
    assert_true(valid_count > 600 && taken_count > valid_count * 9 / 10);
}

static bool keep_sum(void *sums, int64_t element, const reference_sum *sum) {
    ((reference_sum *)sums)[element] = *sum;
    return true;
}

/* Mostly whole numbers, so that each odd term decides something. */
static double draw_term(random_stream *random) {
    const double odd[] = {0.5, 0x1p-1074, 0x1p52, 0x1p53, -0x1p1000, INFINITY, -INFINITY, NAN, 0.1};
    const size_t choice = (size_t)random_below(random, 300);
    return choice < COUNT_OF(odd) ? odd[choice] : (double)random_below(random, 9) - 4;
}

/* A run of rows is added in vectors, and rows that lie apart one value at a time. */
TEST(a_run_of_rows_has_the_sum_of_the_same_rows_apart) {
    enum { MOST_ROWS = 90, MOST_WIDTH = 9 };
    random_stream random = {1};
    for (int trial = 0; trial < 3000; trial++) {
        const int64_t rows = 1 + random_below(&random, MOST_ROWS), width = 1 + trial % MOST_WIDTH;
        double values[2 * MOST_ROWS * MOST_WIDTH] = {0}, wrong[MOST_WIDTH];
        int64_t ids[2 * MOST_ROWS];
        reference_sum sums[2][MOST_WIDTH];
        for (int64_t gap = 1; gap <= 2; gap++) {
            random_stream terms = {(uint64_t)trial};
            for (int64_t i = 0; i < rows * width; i++)
                values[i / width * gap * width + i % width] = draw_term(&terms);
            for (int64_t row = 0; row < rows * gap; row++)
                ids[row] = row % gap ? -1 : 0;
            for (int64_t column = 0; column < width; column++)
                wrong[column] = NAN;
            const segsum_request request = {
                .op = SEGSUM_UNSORTED_SEGMENT_SUM,
                .values = {values, SEGSUM_FLOAT64, 2, {rows * gap, width}},
                .indices = {ids, SEGSUM_INT64, 1, {rows * gap}}};
            visit_differing_sums(&request, &(segsum_tensor){wrong, SEGSUM_FLOAT64, 2, {1, width}},
                                 keep_sum, sums[gap - 1]);
        }
        for (const reference_sum *run = sums[0], *apart = sums[1]; run < sums[0] + width;
             run++, apart++) {
            assert_true(run->exact == apart->exact && run->is_whole == apart->is_whole &&
                        run->exact_in_float32 == apart->exact_in_float32);
            assert_true(isnan(run->special) ? isnan(apart->special)
                                            : run->special == apart->special);
            assert_true(fabsl(run->sum - apart->sum) <= run->own_error + apart->own_error);
            assert_true(fabsl(run->magnitude - apart->magnitude) <= 0x1p-45 * run->magnitude);
        }
    }
}

TEST(exact_values_leave_no_slack_in_long_segments) {
    enum { COUNT = 9 << 20, DENSE = 1 << 21 };
    float *values = must(calloc(2 * COUNT, sizeof *values)), sums[4] = {0};
    /* Two columns, and a short segment before the long one. */
    const segsum_request request = {.op = SEGSUM_RAGGED_SUM,
                                    .values = {values, SEGSUM_FLOAT32, 2, {COUNT, 2}},
                                    .indices = {(int64_t[]){0, 5, COUNT}, SEGSUM_INT64, 1, {3}}};
    const segsum_tensor output = {sums, SEGSUM_FLOAT32, 2, {2, 2}};
    write_exact_values(&request, &output, 0, 1);
    int64_t first_zero = 0, late_terms = 0, counts[5] = {0};
    for (int64_t i = 2 * COUNT - 1; i >= 0; i--) {
        sums[2 * (i >= 10) + i % 2] += values[i];
        first_zero = values[i] == 0 ? i : first_zero;
        late_terms += i >= 4 * DENSE && i < 8 * DENSE && values[i] != 0;
        counts[(int)values[i]]++;
    }
    assert_in_range(first_zero, 2 * (5 + DENSE), 2 * (5 + DENSE) + 3);
    assert_in_range(late_terms, 2 * 64000, 2 * 67000);
    assert_in_range(100 * counts[4] / counts[1], 98, 102);
    assert_true(values[2 * COUNT - 1] != 0 && values[2 * COUNT - 2] != 0);
    mismatch found;
    assert_true(judge_output(&request, &output, &(segsum_claim){0}, &found));
    sums[3]--;
    assert_false(judge_output(&request, &output, &(segsum_claim){0}, &found));
    free(values);
}

TEST(long_segments_are_thinned_alike_when_their_rows_take_turns) {
    enum { DENSE = 1 << 21, COUNT = 2 * DENSE + 4000 };
    float *values = must(calloc(COUNT, sizeof *values));
    int64_t *ids = must(calloc(COUNT, sizeof *ids));
    for (int64_t row = 0; row < COUNT; row++)
        ids[row] = row % 2;
    const segsum_request request = {.op = SEGSUM_UNSORTED_SEGMENT_SUM,
                                    .values = {values, SEGSUM_FLOAT32, 1, {COUNT}},
                                    .indices = {ids, SEGSUM_INT64, 1, {COUNT}}};
    write_exact_values(&request, &(segsum_tensor){NULL, SEGSUM_FLOAT32, 1, {2}}, 0, 1);
    int early_zeros = 0, late_zeros = 0, ones = 0;
    for (int64_t row = 0; row < COUNT; row++) {
        *(row < 2 * DENSE ? &early_zeros : &late_zeros) += values[row] == 0;
        ones += row < 2 * DENSE && values[row] == 1;
    }
    assert_int_equal(early_zeros, 0);
    assert_in_range(late_zeros, 3800, 3950);
    assert_in_range(ones, DENSE / 2 - 5000, DENSE / 2 + 5000);
    free(ids);
    free(values);
}

static const char *explain(segsum_request request, segsum_tensor output, int poison) {
    mismatch found;
    assert_false(judge_output(&request, &output, &(segsum_claim){0}, &found));
    explain_mismatch(&request, &output, &found, poison, message);
    return message;
}

#define LIST(type, dtype, ...)                                                                     \
    ((segsum_tensor){(type[]){__VA_ARGS__}, dtype, 1, {sizeof(type[]){__VA_ARGS__} / sizeof(type)}})
#define INDICES(...) LIST(int64_t, SEGSUM_INT64, __VA_ARGS__)
#define INT32S(...) LIST(int32_t, SEGSUM_INT32, __VA_ARGS__)
#define FLOATS(...) LIST(float, SEGSUM_FLOAT32, __VA_ARGS__)
#define DOUBLES(...) LIST(double, SEGSUM_FLOAT64, __VA_ARGS__)

TEST(a_mismatch_names_its_rows) {
    const segsum_request ragged = {
        .op = SEGSUM_RAGGED_SUM, .values = INT32S(1, 2, 3), .indices = INDICES(0, 1, 1, 3)};
    assert_string_equal(
        explain(ragged, INT32S(7, 0, 5), -1),
        "output[0] is 7 (segment 0 has 1 term: splits 0..1); expected 1, allowed error 0");
    assert_string_equal(
        explain(ragged, INT32S(1, 4, 4), -1),
        "output[1] is 4 (segment 1 is empty: splits 1..1); expected 0; 2 of 3 elements are wrong");
    const segsum_request unsorted = {.op = SEGSUM_UNSORTED_SEGMENT_SUM,
                                     .values = INT32S(1, 2, 3, 4, 5),
                                     .indices = INDICES(1, 2, 1, 1, 0),
                                     .num_segments = &(int64_t){4}};
    assert_string_equal(
        explain(unsorted, INT32S(5, 9, 2, 0), -1),
        "output[1] is 9 (segment 1 has 3 terms, in rows 0 to 3); expected 8, allowed error 0");
    assert_string_equal(
        explain(unsorted, INT32S(5, 8, 9, 0), -1),
        "output[2] is 9 (segment 2 has 1 term, in rows 1 to 1); expected 2, allowed error 0");
    assert_string_equal(
        explain(unsorted, INT32S(9, 8, 2, 0), -1),
        "output[0] is 9 (segment 0 has 1 term, in rows 4 to 4); expected 5, allowed error 0");
    assert_string_equal(explain(unsorted, INT32S(5, 8, 2, 9), -1),
                        "output[3] is 9 (segment 3 is empty); expected 0");

    segsum_request axes = {.op = SEGSUM_REDUCE_SUM,
                           .values = {(int32_t[]){1, 2, 3, 4}, SEGSUM_INT32, 3, {2, 1, 2}},
                           .dim = &(int64_t){1},
                           .dim_count = 1};
    const segsum_tensor square = {(int32_t[]){1, 2, 3, 0}, SEGSUM_INT32, 2, {2, 2}};
    assert_string_equal(explain(axes, square, -1), "output[1, 1] is 0 (segment 1 has 1 term, from "
                                                   "values[1, 0, 1]); expected 4, allowed error 0");
    axes.values.shape[1] = 0;
    assert_string_equal(
        explain(axes, square, -1),
        "output[0, 0] is 1 (segment 0 is empty); expected 0; 3 of 4 elements are wrong");
}

TEST(the_first_wrong_element_is_named_though_a_later_one_is_judged_before_it) {
    enum { WIDTH = 5000 };
    static int32_t values[2][WIDTH], sums[2][WIDTH] = {{[WIDTH - 1] = 1}, {1}};
    const segsum_request request = {.op = SEGSUM_UNSORTED_SEGMENT_SUM,
                                    .values = {values, SEGSUM_INT32, 2, {2, WIDTH}},
                                    .indices = INDICES(0, 1),
                                    .num_segments = &(int64_t){2}};
    assert_ptr_equal(
        strstr(explain(request, (segsum_tensor){sums, SEGSUM_INT32, 2, {2, WIDTH}}, -1),
               "output[0, 4999] is 1"),
        message);
}

static const char *explain_sum(segsum_tensor values, segsum_tensor output, int poison) {
    explain((segsum_request){.op = SEGSUM_REDUCE_SUM, .values = values}, output, poison);
    return strchr(message, ';');
}

TEST(a_mismatch_gives_the_sum_with_the_digits_of_its_dtype) {
    assert_string_equal(explain_sum(FLOATS(0.1F, 0.2F), FLOATS(1), -1),
                        "; expected 0.3000000045, allowed error 1.79e-08");
    assert_string_equal(explain_sum(DOUBLES(0.1), DOUBLES(1), -1),
                        "; expected 0.100000000000000006, allowed error 0");
    assert_string_equal(explain_sum(FLOATS(INFINITY, -INFINITY), FLOATS(1), -1), "; expected nan");
    assert_string_equal(explain_sum(FLOATS(-INFINITY, 3e38F, 3e38F), FLOATS(1), -1),
                        "; expected -inf");
    assert_string_equal(explain_sum(FLOATS(0x1p127F, 0x1p127F), FLOATS(1), -1),
                        "; expected 3.402823669e+38, which overflows to inf");
    assert_string_equal(explain_sum(FLOATS(-0x1p127F, -0x1p127F), FLOATS(1), -1),
                        "; expected -3.402823669e+38, which overflows to -inf");
    assert_string_equal(explain_sum(FLOATS(FLT_MAX), FLOATS(1), -1),
                        "; expected 3.402823466e+38, allowed error 0");
}

TEST(only_poison_that_no_sum_could_be_is_called_unwritten) {
    explain_sum(INT32S(1), INT32S(0x3B3B3B3B), 0x3B);
    assert_non_null(strstr(message, "output[0] was never written"));
    explain_sum(INT32S(1), INT32S(0x3B3B3B3A), 0x3B);
    assert_null(strstr(message, "never"));
    explain_sum(INT32S(1), INT32S(0x3A3B3B3B), 0x3B);
    assert_null(strstr(message, "never"));
    assert_string_equal(explain_sum(INT32S(1), INT32S(-1), 0xFF), "; expected 1, allowed error 0");
    assert_null(strstr(message, "never"));

    float poisoned;
    memset(&poisoned, 0xFF, sizeof poisoned);
    assert_non_null(strstr(explain_sum(FLOATS(1), FLOATS(poisoned), 0xFF), "poison"));
    assert_null(strstr(message, "never"));
    assert_null(strstr(explain_sum(FLOATS(1), FLOATS(poisoned), -1), "poison"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_cases_agree_with_a_plain_scatter),
        cmocka_unit_test(so_do_cases_of_several_windows_and_strips),
        cmocka_unit_test(what_the_short_cut_takes_the_judge_takes_too),
        cmocka_unit_test(a_run_of_rows_has_the_sum_of_the_same_rows_apart),
        cmocka_unit_test(exact_values_leave_no_slack_in_long_segments),
        cmocka_unit_test(long_segments_are_thinned_alike_when_their_rows_take_turns),
        cmocka_unit_test(a_mismatch_names_its_rows),
        cmocka_unit_test(the_first_wrong_element_is_named_though_a_later_one_is_judged_before_it),
        cmocka_unit_test(a_mismatch_gives_the_sum_with_the_digits_of_its_dtype),
        cmocka_unit_test(only_poison_that_no_sum_could_be_is_called_unwritten),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
