/* The rules for numbers, at their edges. Each test sums one float32 segment. */
#include "harness/reference/judge.h"

#include "harness/reference/exact_values.h"
#include "tests/unit.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const segsum_claim any_order = {0}, bounded = {.accuracy = SEGSUM_BOUNDED},
                          flushing = {.flags = SEGSUM_FLUSHES_SUBNORMALS};

static segsum_request sum_of(const float *values, int64_t count) {
    return (segsum_request){.struct_size = sizeof(segsum_request),
                            .op = SEGSUM_REDUCE_SUM,
                            .values = {(void *)values, SEGSUM_FLOAT32, 1, {count}}};
}

static bool passes(segsum_request request, float answer, segsum_claim terms) {
    mismatch found;
    return judge_output(&request, &(segsum_tensor){&answer, SEGSUM_FLOAT32}, &terms, &found);
}

#define SUM(...) sum_of((float[]){__VA_ARGS__}, sizeof(float[]){__VA_ARGS__} / sizeof(float))

TEST(terms_that_are_not_finite_decide) {
    assert_true(passes(SUM(INFINITY, 1), INFINITY, bounded));
    assert_false(passes(SUM(INFINITY, 1), NAN, bounded));
    assert_false(passes(SUM(INFINITY, 1), -INFINITY, bounded));
    assert_false(passes(SUM(INFINITY, 1), FLT_MAX, bounded));
    assert_true(passes(SUM(INFINITY, -INFINITY), NAN, bounded));
    assert_false(passes(SUM(NAN, 1), 1, bounded));
    assert_false(passes(SUM(1, 2), NAN, bounded));
}

TEST(sums_that_every_order_gets_exactly_must_be_exact) {
    assert_true(passes(SUM(0x1p24F - 2, 1, 1), 0x1p24F, any_order));
    assert_false(passes(SUM(0x1p24F - 2, 1, 1), 0x1p24F - 1, any_order));
    assert_true(
        passes(SUM(0x1p24F, 1, 1), 0x1p24F, any_order)); /* one past where all orders agree */
    assert_false(passes(SUM(0.25F, 0.5F), nextafterf(0.75F, 1), any_order));
    assert_true(passes(SUM(1, -1), -0.0F, bounded));
}

TEST(the_bound_follows_the_magnitudes_and_not_the_sum) {
    assert_true(passes(SUM(1e8F, 1, -1e8F), 0, bounded));
    assert_true(passes(SUM(1e8F, 1, -1e8F), 24, bounded)); /* 2 u M is 23.8 */
    assert_false(passes(SUM(1e8F, 1, -1e8F), 25, bounded));
    assert_false(passes(SUM(0.1F), nextafterf(0.1F, 1), any_order));
}

TEST(only_a_bounded_claim_is_held_to_256_roundings) {
    enum { COUNT = 10000 };
    static float values[COUNT];
    for (int i = 0; i < COUNT; i++)
        values[i] = 0.1F;
    const double sum = COUNT * (double)0.1F, rounding = sum * 0x1p-24;
    assert_true(passes(sum_of(values, COUNT), (float)(sum + 254 * rounding), bounded));
    assert_false(passes(sum_of(values, COUNT), (float)(sum + 258 * rounding), bounded));
    assert_true(passes(sum_of(values, COUNT), (float)(sum + 9990 * rounding), any_order));
    assert_false(passes(sum_of(values, COUNT), (float)(sum + 10010 * rounding), any_order));
}

TEST(overflow_and_flushing_are_allowed_only_where_they_can_happen) {
    assert_true(passes(SUM(3e38F, 3e38F, -3e38F), INFINITY, bounded));
    assert_true(passes(SUM(3e38F, 3e38F, -3e38F), 3e38F, bounded));
    assert_false(passes(SUM(1e38F, 1e38F), INFINITY, bounded));
    assert_false(passes(SUM(1e-40F, 1e-40F), 0, any_order));
    assert_true(passes(SUM(1e-40F, 1e-40F), 0, flushing));
}

TEST(exact_values_leave_no_slack_in_a_long_segment) {
    enum { COUNT = 20 << 20 };
    float *values = calloc(COUNT, sizeof *values);
    const segsum_request request = sum_of(values, COUNT);
    write_exact_values(&request, &(segsum_tensor){.dtype = SEGSUM_FLOAT32}, 1);
    float sum = 0;
    for (int i = 0; i < COUNT; i++)
        sum += values[i];
    assert_true(values[0] != 0 && values[COUNT - 1] != 0);
    assert_true(passes(request, sum, any_order));
    assert_false(passes(request, sum - 1, any_order));
    free(values);
}

TEST(a_nan_made_from_poison_is_not_called_unwritten) {
    const segsum_request request = SUM(1, 2);
    float answer;
    memset(&answer, 0xFF, sizeof answer);
    const segsum_tensor output = {&answer, SEGSUM_FLOAT32};
    mismatch found;
    char message[SEGSUM_MESSAGE_SIZE];
    assert_false(judge_output(&request, &output, &bounded, &found));
    explain_mismatch(&request, &output, &found, 0xFF, message);
    assert_null(strstr(message, "never written"));
    assert_non_null(strstr(message, "poison"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(terms_that_are_not_finite_decide),
        cmocka_unit_test(sums_that_every_order_gets_exactly_must_be_exact),
        cmocka_unit_test(the_bound_follows_the_magnitudes_and_not_the_sum),
        cmocka_unit_test(only_a_bounded_claim_is_held_to_256_roundings),
        cmocka_unit_test(overflow_and_flushing_are_allowed_only_where_they_can_happen),
        cmocka_unit_test(exact_values_leave_no_slack_in_a_long_segment),
        cmocka_unit_test(a_nan_made_from_poison_is_not_called_unwritten),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
