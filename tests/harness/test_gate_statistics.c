/* The gate's decisions, on seeded, synthetic timings. */
#include "base/random.h"
#include "bench/gate/decision.h"
#include "tests/unit.h"

#include <math.h>

enum { MARGIN = 5, GATES = 400 };

static double uniform(random_stream *stream) {
    return ((double)(random_next(stream) >> 11) + 0.5) * 0x1p-53;
}

/* Both have a median of 0. */
typedef double noise(random_stream *stream);

static double heavy_tails(random_stream *stream) {
    return 0.015 * tan(M_PI * (uniform(stream) - 0.5));
}

static double skewed(random_stream *stream) {
    return 0.05 * (-log(uniform(stream)) - M_LN2);
}

enum { MOST_PAIRS = 512 };

static gate_verdict run_stages(double ratio, size_t workload_count, noise *draw,
                               random_stream *stream) {
    pair_result pairs[MOST_PAIRS];
    size_t count = 0;
    gate_verdict found = GATE_INCONCLUSIVE;
    for (int stage = 0; stage < GATE_STAGES && found == GATE_INCONCLUSIVE; stage++) {
        /* A total is noisier than a median. */
        for (; count < gate_stage_pairs(stage); count++)
            pairs[count] =
                (pair_result){ratio * exp(draw(stream)), ratio * exp(fmin(2 * draw(stream), 5)), 1,
                              LONG_PAIR_CALLS};
        found = gate_decide(pairs, count, workload_count, MARGIN).verdict;
    }
    return found;
}

/* Of GATES gates, those in which any workload gets the verdict. */
static int count_gates(gate_verdict wanted, double ratio, size_t workload_count, noise *draw) {
    random_stream stream = {7};
    int count = 0;
    for (int gate = 0; gate < GATES; gate++) {
        bool any = false;
        for (size_t i = 0; i < workload_count; i++)
            any |= run_stages(ratio, workload_count, draw, &stream) == wanted;
        count += any;
    }
    return count;
}

static sample counting_to(int count) {
    sample values = {0};
    for (int i = count; i > 0; i--)
        sample_add(&values, i);
    return values;
}

/* Of 20 tosses, at most 5 are heads with a chance of 0.0207, and at most 3 with 0.00129. */
TEST(intervals_follow_the_binomial_distribution) {
    sample values = counting_to(20);
    const struct {
        double risk, low, high;
    } known[] = {{0.0207, 6, 15},
                 {0.0206, 5, 16},
                 {0.0013, 4, 17},
                 {1e-6, 1, 20},
                 {9e-7, -INFINITY, INFINITY}};
    for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
        const interval found = sample_median_interval(&values, known[i].risk);
        assert_true(found.low == known[i].low && found.high == known[i].high);
    }
    assert_true(sample_median(&values) == 10.5 && sample_quantile(&values, 0.25) == 5.75);
    sample_free(&values);
}

TEST(too_few_pairs_decide_nothing) {
    pair_result pairs[9];
    for (size_t count = 0; count < 9; count++) {
        assert_int_equal(gate_decide(pairs, count, 1, MARGIN).verdict, GATE_INCONCLUSIVE);
        pairs[count] = (pair_result){1.2, 1.2, 1, 2};
    }
    assert_int_equal(gate_decide(pairs, 9, 1, MARGIN).verdict, GATE_REGRESSION);
    assert_int_equal(gate_decide(pairs, 9, 44, MARGIN).verdict, GATE_INCONCLUSIVE);
    /* Lopsided pairs need 1.8^n to reach 60, the inverse of their share of the risk. */
    for (size_t i = 0; i < 7; i++)
        pairs[i] = (pair_result){3, 3, 1, 2};
    assert_int_equal(gate_decide(pairs, 6, 1, MARGIN).verdict, GATE_INCONCLUSIVE);
    assert_int_equal(gate_decide(pairs, 7, 1, MARGIN).verdict, GATE_REGRESSION);
}

static gate_decision decide_with_stalls(size_t stalled_count, int64_t call_count) {
    pair_result pairs[16];
    for (size_t i = 0; i < 16; i++)
        pairs[i] = (pair_result){1, i < stalled_count ? 5 : 1, 1, call_count};
    return gate_decide(pairs, 16, 1, MARGIN);
}

TEST(one_stall_is_noise_and_several_are_no_pass) {
    assert_int_equal(decide_with_stalls(1, 6).verdict, GATE_PASS);
    const gate_decision few = decide_with_stalls(3, 6);
    assert_true(few.verdict == GATE_INCONCLUSIVE && few.stalls);
    assert_true(fabs(few.total_ratio - (2 * 5 + 12) / 14.0) < 1e-12);
    assert_int_equal(decide_with_stalls(16, LONG_PAIR_CALLS - 1).verdict, GATE_INCONCLUSIVE);
    assert_int_equal(decide_with_stalls(16, LONG_PAIR_CALLS).verdict, GATE_REGRESSION);
}

/* The worst case for false alarms: every workload sits right on the margin. */
TEST(false_verdicts_stay_within_the_risk) {
    noise *const kinds[] = {heavy_tails, skewed};
    for (int i = 0; i < 2; i++) {
        assert_in_range(count_gates(GATE_REGRESSION, 1.05, 10, kinds[i]), 0, GATES / 30);
        /* A gate passes only if its slowest workload does, however quick the others are. */
        assert_in_range(count_gates(GATE_PASS, 1.05, 1, kinds[i]), 0, GATES / 40);
        assert_int_equal(count_gates(GATE_REGRESSION, 1.1, 1, kinds[i]), GATES);
    }
}

/* Of 16 tosses, at most 2 are heads with a chance of 0.0021, and at most 3 with 0.011. */
TEST(a_workload_passes_among_many_only_as_it_would_alone) {
    for (size_t slow_count = 0; slow_count <= 16; slow_count++) {
        pair_result pairs[16];
        for (size_t i = 0; i < 16; i++)
            pairs[i] = (pair_result){i < slow_count ? 1.06 : 1, 1, 1, 2};
        const gate_verdict few = slow_count <= 2 ? GATE_PASS : GATE_INCONCLUSIVE;
        assert_int_equal(gate_decide(pairs, 16, 600, MARGIN).verdict, few);
        assert_int_equal(gate_decide(pairs, 16, 1, MARGIN).verdict,
                         slow_count >= 14 ? GATE_REGRESSION : few);
    }
}

TEST(clear_cases_are_decided) {
    noise *const kinds[] = {heavy_tails, skewed};
    for (int i = 0; i < 2; i++) {
        assert_int_equal(count_gates(GATE_REGRESSION, 1, 20, kinds[i]), 0);
        assert_int_equal(count_gates(GATE_INCONCLUSIVE, 1, 20, kinds[i]), 0);
        assert_int_equal(count_gates(GATE_REGRESSION, 1.1, 1, kinds[i]), GATES);
    }
}

static double slow_three_times_in_ten(random_stream *stream) {
    return skewed(stream) / 5 + (uniform(stream) < 0.3 ? log(4) : 0);
}

static double both_sides_so(random_stream *stream) {
    return slow_three_times_in_ten(stream) - slow_three_times_in_ten(stream);
}

TEST(slow_processes_are_a_regression_unless_both_sides_have_them) {
    assert_in_range(count_gates(GATE_REGRESSION, 1, 1, slow_three_times_in_ten), 0.98 * GATES,
                    GATES);
    assert_in_range(count_gates(GATE_REGRESSION, 1, 1, both_sides_so), 0, GATES / 30);
}

TEST(the_first_stage_can_pass_however_many_workloads_there_are) {
    pair_result pairs[MOST_PAIRS];
    for (size_t i = 0; i < MOST_PAIRS; i++)
        pairs[i] = (pair_result){1, 1, 1, 2};
    for (size_t count = 1; count < 5000; count *= 3)
        assert_int_equal(gate_decide(pairs, gate_stage_pairs(0), count, MARGIN).verdict, GATE_PASS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(intervals_follow_the_binomial_distribution),
        cmocka_unit_test(too_few_pairs_decide_nothing),
        cmocka_unit_test(one_stall_is_noise_and_several_are_no_pass),
        cmocka_unit_test(false_verdicts_stay_within_the_risk),
        cmocka_unit_test(a_workload_passes_among_many_only_as_it_would_alone),
        cmocka_unit_test(clear_cases_are_decided),
        cmocka_unit_test(slow_processes_are_a_regression_unless_both_sides_have_them),
        cmocka_unit_test(the_first_stage_can_pass_however_many_workloads_there_are),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
