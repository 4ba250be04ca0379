/* Released case files depend on these numbers. The expected ones were worked out apart from the
 * code, from SplitMix64 and the rules in docs/reference/case-files.md. */
#include "core/names.h"
#include "harness/cases/case_file.h"
#include "tests/unit.h"

#include <math.h>
#include <sys/mman.h>
#include <unistd.h>

static sum_problem problem;

/* Replaces `problem` with the case that has these members. */
static void build(int64_t size, const char *members) {
    const int file = memfd_create("case", MFD_CLOEXEC);
    dprintf(file, "{\"format\": 1, \"cases\": [{\"name\": \"made\", %s}]}", members);
    char path[32], message[SEGSUM_MESSAGE_SIZE];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    case_set set = {0};
    problem_free(&problem);
    if (!case_set_add(&set, path, message) ||
        case_build(&set.entries[0], size, 0, &problem, message) != SEGSUM_OK)
        fail_msg("%s", message);
    case_set_free(&set);
    close(file);
}

#define BUILD(size, ...) build(size, #__VA_ARGS__)
#define VALUES(dtype, ...)                                                                         \
    BUILD(0, "op" : "reduce_sum", "dtype" : #dtype, "inputs" : {"values" : __VA_ARGS__})
#define INDICES(op, key, rows, ...)                                                                \
    BUILD(0, "op"                                                                                  \
          : #op, "dtype"                                                                           \
          : "int32", "inputs"                                                                      \
          : {"values" : {"shape" : [rows], "fill" : 0}, #key : __VA_ARGS__})
#define SPLITS(...) INDICES(ragged_sum, row_splits, __VA_ARGS__)

#define assert_starts(tensor, type, ...)                                                           \
    do {                                                                                           \
        const type expected[] = {__VA_ARGS__};                                                     \
        assert_true((tensor).bytes >= sizeof expected);                                            \
        assert_memory_equal((tensor).view.data, expected, sizeof expected);                        \
    } while (0)
#define assert_holds(tensor, type, ...)                                                            \
    assert_int_equal((tensor).bytes, sizeof((type[]){__VA_ARGS__}));                               \
    assert_starts(tensor, type, __VA_ARGS__)

/* clang-format off */
TEST(random_values_never_change) {
    VALUES(float64, {"shape": [3], "uniform": [-1, 1], "seed": 1});
    assert_holds(problem.inputs[INPUT_VALUES], double,
                 0x1.10a2dec890258p-3, 0x1.f75c6d0b2c774p-2, 0x1.e24e8bbbecc94p-1);
    VALUES(float32, {"shape": [100, 7], "uniform": [-1, 1], "seed": 1});
    assert_starts(problem.inputs[INPUT_VALUES], float, (float)0x1.10a2dec890258p-3, (float)0x1.f75c6d0b2c774p-2);
    VALUES(float32, {"shape": [8], "integers": [-5, 5], "seed": 1});
    assert_holds(problem.inputs[INPUT_VALUES], float, 1, 3, 5, -1, -1, 3, 4, 0);
    VALUES(int32, {"shape": [8], "uniform": [-5, 5], "seed": 1});
    assert_holds(problem.inputs[INPUT_VALUES], int32_t, 1, 3, 5, -1, -1, 3, 4, 0);
    VALUES(int64, {"shape": [2], "seed": 1,
                   "integers": ["-9223372036854775808", "9223372036854775807"]});
    assert_holds(problem.inputs[INPUT_VALUES], int64_t, 1227844342346046657, 4533873174211652711);
}

TEST(runs_repeat_count_and_take_what_remains) {
    VALUES(float32, {"shape": [2, 4], "runs": [{"value": 0.5, "count": 3}, {"value": 9, "step": -4},
                                               {"value": 7, "count": 0},
                                               {"value": "inf", "count": 1}]});
    assert_holds(problem.inputs[INPUT_VALUES], float, 0.5F, 0.5F, 0.5F, 9, 5, 1, -3, INFINITY);
    VALUES(float64, {"shape": [3], "fill": -0.0});
    assert_holds(problem.inputs[INPUT_VALUES], double, -0.0, -0.0, -0.0);
}

TEST(lengths_never_change_and_the_last_is_cut_to_fit) {
    SPLITS(20, {"lengths": {"uniform": [0, 8]}, "seed": 2});
    assert_holds(problem.inputs[INPUT_INDICES], int64_t, 0, 5, 11, 16, 20);
    SPLITS(8, {"lengths": {"uniform": [1, 3], "empty": 0.5}, "seed": 2});
    assert_holds(problem.inputs[INPUT_INDICES], int64_t, 0, 3, 6, 6, 6, 8);
    INDICES(sorted_segment_sum, segment_ids, 8,
            {"lengths": {"uniform": [1, 3], "empty": 0.5}, "seed": 2});
    assert_holds(problem.inputs[INPUT_INDICES], int64_t, 0, 0, 0, 1, 1, 1, 4, 4);
    SPLITS(39, {"lengths": {"zipf": 1.9}, "seed": 2});
    assert_holds(problem.inputs[INPUT_INDICES], int64_t,
                 0, 2, 5, 7, 10, 11, 12, 15, 18, 19, 22, 23, 24, 25, 26, 38, 39);
    SPLITS(9, {"lengths": {"fixed": 4}});
    assert_holds(problem.inputs[INPUT_INDICES], int64_t, 0, 4, 8, 9);
    SPLITS(0, {"lengths": "all"});
    assert_holds(problem.inputs[INPUT_INDICES], int64_t, 0, 0);
}

TEST(a_histogram_gives_the_same_lengths_in_any_order) {
    SPLITS(30, {"lengths": {"histogram": [[0, 4], [2, 3], [7, 3]]}, "seed": 2});
    assert_holds(problem.inputs[INPUT_INDICES], int64_t, 0, 2, 9, 11, 18, 18, 18, 25, 30);
    SPLITS(30, {"lengths": {"histogram": [[7, 1], [2, 3], [9, 0], [0, 4], [7, 2]]}, "seed": 2});
    assert_holds(problem.inputs[INPUT_INDICES], int64_t, 0, 2, 9, 11, 18, 18, 18, 25, 30);
    SPLITS(9, {"lengths": {"histogram": [[4, 100]]}});
    assert_holds(problem.inputs[INPUT_INDICES], int64_t, 0, 4, 8, 9);
}

TEST(zipf_lengths_follow_the_law_in_the_tail_too) {
    SPLITS(4000000, {"lengths": {"zipf": 1.9}, "seed": 3});
    const int64_t *splits = problem.inputs[INPUT_INDICES].view.data, count = problem.inputs[INPUT_INDICES].view.shape[0] - 1;
    double ones = 0, long_ones = 0;
    for (int64_t i = 0; i < count; i++) {
        ones += splits[i + 1] - splits[i] == 1;
        long_ones += splits[i + 1] - splits[i] > 200;
    }
    const double total = 1.7497464; /* of k^-1.9 */
    const double expected_ones = (double)count / total;
    const double expected_long_ones = expected_ones * pow(200.5, -0.9) / 0.9;
    assert_true(expected_long_ones > 400);
    assert_true(fabs(ones - expected_ones) < 4 * sqrt(expected_ones));
    assert_true(fabs(long_ones - expected_long_ones) < 4 * sqrt(expected_long_ones));
}

TEST(drawn_indices_never_change_and_splits_cover_the_gather) {
    BUILD(0, "op": "embedding_bag", "dtype": "float32", "inputs": {
        "values": {"shape": [1000], "fill": 0}, "row_splits": {"lengths": {"fixed": 3}},
        "gather": {"shape": [4], "draw": "uniform", "seed": 5}});
    assert_holds(problem.inputs[INPUT_GATHER], int64_t, 386, 752, 232, 99);
    assert_holds(problem.inputs[INPUT_INDICES], int64_t, 0, 3, 4);
    BUILD(0, "op": "unsorted_segment_sum", "dtype": "int32", "attrs": {"num_segments": 1000}, "inputs": {
        "values": [0], "segment_ids": {"shape": [6], "draw": {"hot": 0.5}, "seed": 5}});
    assert_holds(problem.inputs[INPUT_INDICES], int64_t, 761, 232, 761, 761, 761, 511);
    BUILD(0, "op": "unsorted_segment_sum", "dtype": "int32", "attrs": {"num_segments": 1000}, "inputs": {
        "values": [0], "segment_ids": {"shape": [6], "draw": {"zipf": 2}, "seed": 5, "dtype": "int32"}});
    assert_holds(problem.inputs[INPUT_INDICES], int32_t, 761, 522, 761, 761, 761, 761);
}

TEST(rules_scale_a_shape_and_round_down) {
    BUILD(1000, "op": "reduce_sum", "dtype": "int32", "least_size": 100, "inputs": {
        "values": {"shape": ["pow2(sqrt(n))/2", "rest", "n/300", 2], "fill": 0}});
    const int64_t expected[SEGSUM_MAX_RANK] = {8, 20, 3, 2};
    assert_memory_equal(problem.inputs[INPUT_VALUES].view.shape, expected, sizeof expected);
}

TEST(a_decimal_is_rounded_once_and_an_integer_never) {
    VALUES(float32, [7.038531e-26, 1e39, "-inf"]);
    assert_holds(problem.inputs[INPUT_VALUES], float, 0x1.5c87fap-84F, INFINITY, -INFINITY);
    VALUES(int64, [1.0, 1e3, -250e-1, "9007199254740993", "-9223372036854775808"]);
    assert_holds(problem.inputs[INPUT_VALUES], int64_t, 1, 1000, -25, 9007199254740993, INT64_MIN);
}
/* clang-format on */

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_values_never_change),
        cmocka_unit_test(runs_repeat_count_and_take_what_remains),
        cmocka_unit_test(lengths_never_change_and_the_last_is_cut_to_fit),
        cmocka_unit_test(a_histogram_gives_the_same_lengths_in_any_order),
        cmocka_unit_test(zipf_lengths_follow_the_law_in_the_tail_too),
        cmocka_unit_test(drawn_indices_never_change_and_splits_cover_the_gather),
        cmocka_unit_test(rules_scale_a_shape_and_round_down),
        cmocka_unit_test(a_decimal_is_rounded_once_and_an_integer_never),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
