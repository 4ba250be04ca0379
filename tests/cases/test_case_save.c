#include "base/json_read.h"
#include "base/random.h"
#include "conformance/search/random_case.h"
#include "core/names.h"
#include "tests/cases/round_trip.h"
#include "tests/unit.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>

static char folder[] = "/tmp/segsum-XXXXXX", message[SEGSUM_MESSAGE_SIZE];

static void assert_done(bool done) {
    if (!done)
        fail_msg("%s", message);
}

static sum_problem sum_of(segsum_dtype dtype, int64_t count) {
    sum_problem problem = {.op = SEGSUM_REDUCE_SUM};
    shared_tensor_create(&problem.inputs[INPUT_VALUES], dtype, 1, &count);
    return problem;
}

/* Frees the problem, and gives the number of files that it took. */
static int round_trip(sum_problem *problem) {
    assert_done(case_save("case.json", "saved", NULL, problem, message));
    assert_done(reloads_as("case.json", problem, message));
    problem_free(problem);
    return empty_folder(folder);
}

TEST(random_cases_come_back_bit_for_bit) {
    int with_npy = 0;
    for (int64_t index = 0; index < 200; index++) {
        sum_problem problem;
        random_sum_build(1, index, &problem);
        with_npy += round_trip(&problem) > 1;
    }
    assert_in_range(with_npy, 5, 195);
}

TEST(so_do_random_bits_as_text) {
    random_stream random = {1};
    for (segsum_dtype dtype = SEGSUM_INT32; dtype <= SEGSUM_FLOAT64; dtype <<= 1) {
        sum_problem problem = sum_of(dtype, 4096);
        const segsum_tensor *values = &problem.inputs[INPUT_VALUES].view;
        for (size_t i = 0; i < problem.inputs[INPUT_VALUES].bytes / sizeof(uint64_t); i++)
            ((uint64_t *)values->data)[i] = random_next(&random);
        for (int64_t i = 0; dtype_is_float(dtype) && i < values->shape[0]; i++)
            if (isnan(real_at(values, i)))
                set_real(values, i, NAN);
        assert_int_equal(round_trip(&problem), 1);
    }
}

TEST(so_do_floats_that_text_tends_to_change) {
    const float awkward[] = {-0.0F, 0x1p-149F, 0x1.fffffep127F, INFINITY, 0x1.5c87fcp-84F, -NAN};
    for (size_t i = 0; i < COUNT_OF(awkward); i++) {
        sum_problem problem = sum_of(SEGSUM_FLOAT32, 1);
        memcpy(problem.inputs[INPUT_VALUES].view.data, &awkward[i], sizeof(float));
        assert_int_equal(round_trip(&problem), isnan(awkward[i]) ? 2 : 1);
    }
}

TEST(so_do_requests_that_the_operator_refuses) {
    sum_problem problem = sum_of(SEGSUM_INT32, 5000);
    problem.op = SEGSUM_SEGMENT_SUM;
    problem.attrs = (attributes){true, true, true, true, INT64_MIN, 2, {INT64_MAX, -1}};
    shared_tensor_copy(&problem.inputs[INPUT_INDICES], &problem.inputs[INPUT_VALUES].view);
    assert_int_equal(round_trip(&problem), 2);

    problem = (sum_problem){.op = SEGSUM_REDUCE_SUM};
    shared_tensor_create(&problem.inputs[INPUT_VALUES], SEGSUM_FLOAT64, 9, NULL);
    assert_int_equal(round_trip(&problem), 1);
}

TEST(any_name_and_note_make_a_readable_file) {
    sum_problem problem = sum_of(SEGSUM_INT32, 1);
    assert_done(case_save("case.json", "größe \"a\\b\"\n\xFF", "one\ntwo\xC3", &problem, message));
    case_set set = {0};
    assert_done(case_set_add(&set, "case.json", message));
    assert_string_equal(set.entries[0].name, "größe \"a\\b\"??");
    assert_string_equal(cJSON_GetObjectItem(set.entries[0].json, "note")->valuestring, "one\ntwo?");
    case_set_free(&set);
    round_trip(&problem);
}

TEST(saving_one_case_never_changes_another) {
    sum_problem first = sum_of(SEGSUM_INT64, 5000), second = sum_of(SEGSUM_INT64, 5000);
    set_integer(&second.inputs[INPUT_VALUES].view, 4999, 1);
    assert_done(case_save("first.json", "same", NULL, &first, message));
    assert_done(case_save("second.json", "same", NULL, &second, message));
    assert_done(reloads_as("first.json", &first, message));
    assert_done(reloads_as("second.json", &second, message));
    problem_free(&first);
    problem_free(&second);
    assert_int_equal(empty_folder(folder), 4);
}

TEST(a_save_that_runs_out_of_room_leaves_the_old_case_and_nothing_else) {
    sum_problem old = sum_of(SEGSUM_INT32, 1), larger = sum_of(SEGSUM_INT32, 5000);
    larger.op = SEGSUM_SEGMENT_SUM;
    shared_tensor_create(&larger.inputs[INPUT_INDICES], SEGSUM_INT64, 1, &(int64_t){5000});
    assert_done(case_save("case.json", "old", NULL, &old, message));

    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){30000, before.rlim_max}); /* the values alone fit */
    const bool saved = case_save("case.json", "larger", NULL, &larger, message);
    setrlimit(RLIMIT_FSIZE, &before);
    assert_false(saved);
    assert_non_null(strstr(message, "cannot write segment_ids-"));
    assert_done(reloads_as("case.json", &old, message));
    problem_free(&old);
    problem_free(&larger);
    assert_int_equal(empty_folder(folder), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_cases_come_back_bit_for_bit),
        cmocka_unit_test(so_do_random_bits_as_text),
        cmocka_unit_test(so_do_floats_that_text_tends_to_change),
        cmocka_unit_test(so_do_requests_that_the_operator_refuses),
        cmocka_unit_test(any_name_and_note_make_a_readable_file),
        cmocka_unit_test(saving_one_case_never_changes_another),
        cmocka_unit_test(a_save_that_runs_out_of_room_leaves_the_old_case_and_nothing_else),
    };
    if (!mkdtemp(folder) || chdir(folder) != 0)
        return 1;
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    rmdir(folder);
    return failures;
}
