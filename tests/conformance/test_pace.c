/* Made-up plugins go through the sweeps, with times from a formula. */
#include "conformance/pace.h"
#include "conformance/sweeps/sweep.h"
#include "tests/unit.h"

#include <math.h>

static const double patience = 30;

typedef double cost_model(double rows, double width, double segments);

typedef struct {
    int skipped, timed_out;
} fate;

static fate take_the_sweeps(cost_model *cost) {
    size_t count;
    sweep_case *sweeps = sweeps_list(false, &count);
    pace history = {0};
    fate met = {0};
    for (const sweep_case *sweep = sweeps; sweep < sweeps + count; sweep++) {
        const plan_step *sizes = &sweep->sizes;
        const double seconds = 2e-5 + cost((double)sizes->row_count, (double)sizes->width,
                                           (double)sizes->segment_count);
        if (sizes->kernel != SEGSUM_SORTED || sweep->flaw) {
            continue;
        }
        if (pace_find_warning(&history, sizes, patience)) {
            met.skipped++;
        } else if (seconds < patience) {
            pace_note(&history, sizes, seconds, NULL);
        } else {
            met.timed_out++;
            pace_note(&history, sizes, INFINITY, NULL);
        }
    }
    pace_free(&history);
    free(sweeps);
    return met;
}

static double fast(double rows, double width, double segments) {
    return 2e-8 * (rows + segments) * width;
}

static double masks_each_segment(double rows, double width, double segments) {
    return 1e-9 * rows * segments + fast(rows, width, segments);
}

static double compares_all_rows(double rows, double width, double segments) {
    return 2e-11 * rows * rows + fast(rows, width, segments);
}

TEST(a_fast_plugin_skips_nothing) {
    assert_int_equal(take_the_sweeps(fast).skipped, 0);
}

TEST(a_loop_over_all_rows_for_each_segment_never_meets_the_timeout) {
    const fate met = take_the_sweeps(masks_each_segment);
    assert_in_range(met.skipped, 1, 8);
    assert_int_equal(met.timed_out, 0);
}

TEST(a_steeper_plugin_meets_it_once_and_is_then_spared_whatever_is_larger) {
    const fate met = take_the_sweeps(compares_all_rows);
    assert_true(met.skipped > 0 && met.timed_out <= 1);
}

TEST(with_no_earlier_call_nothing_is_skipped) {
    pace history = {0};
    const plan_step sizes = {SEGSUM_RAGGED, 1 << 21, 1, 1 << 21};
    pace_note(&history, &(plan_step){SEGSUM_AXIS, 10, 1, 1}, 20, NULL);
    assert_null(pace_find_warning(&history, &sizes, patience));
    pace_free(&history);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_fast_plugin_skips_nothing),
        cmocka_unit_test(a_loop_over_all_rows_for_each_segment_never_meets_the_timeout),
        cmocka_unit_test(a_steeper_plugin_meets_it_once_and_is_then_spared_whatever_is_larger),
        cmocka_unit_test(with_no_earlier_call_nothing_is_skipped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
