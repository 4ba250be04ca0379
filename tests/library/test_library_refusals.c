/* The mistakes that a caller in C can make. */
#include "tests/library/support.h"

static segsum_context *context;
static float sums[3];

static segsum_status compute(const segsum_request *request) {
    return segsum_compute(context, request, sums, sizeof sums, &error);
}

TEST(a_request_is_read_by_its_size) {
    struct {
        segsum_request known;
        int64_t later;
    } request = {THREE_ROWS};
    request.known.struct_size = sizeof request;
    assert_ok(compute(&request.known));
    assert_floats(sums, 3, 0, 7);
    request.later = 1;
    assert_refused(compute(&request.known), SEGSUM_UNSUPPORTED, "only a later libsegsum");

    const size_t wrong_sizes[] = {0, sizeof(segsum_request *), SIZE_MAX};
    for (size_t i = 0; i < COUNT_OF(wrong_sizes); i++) {
        request.known.struct_size = wrong_sizes[i];
        assert_refused(compute(&request.known), SEGSUM_BAD_ARGUMENT, "sizeof(segsum_request)");
    }
}

TEST(what_lies_past_a_first_release_s_request_is_not_read) {
    segsum_request request = THREE_ROWS;
    request.struct_size = offsetof(segsum_request, reduction);
    memset(&request.reduction, 0xff, sizeof request - request.struct_size);
    assert_ok(compute(&request));
    assert_floats(sums, 3, 0, 7);
}

TEST(a_bag_s_gather_and_weights_are_checked_as_other_inputs_are) {
    const segsum_request sound =
        REQUEST(.op = SEGSUM_EMBEDDING_BAG, .values = FLOATS(1, 2), .indices = INDICES(0, 2, 2, 3),
                .gather = INDICES(1, 1, 0), .weights = FLOATS(1, 0.5F, 7));
    assert_ok(compute(&sound));
    assert_floats(sums, 3, 0, 7);
    assert_refused(segsum_compute(context, &sound, sound.weights.data, sizeof sums, &error),
                   SEGSUM_BAD_ARGUMENT, "overlaps weights");

    segsum_request request = sound;
    request.gather = VECTOR(int32_t, SEGSUM_INT32, 1, 1, 2);
    assert_refused(compute(&request), SEGSUM_GATHER_RANGE, "gather[2] is 2");
    assert_int_equal(error.position, 2);
    request.weights.data = NULL;
    assert_refused(compute(&request), SEGSUM_BAD_ARGUMENT, "weights has shape [3], but");
    request.gather.data = NULL;
    assert_refused(compute(&request), SEGSUM_BAD_ARGUMENT, "gather has shape [3], but");
}

TEST(the_bad_index_that_a_kernel_met_is_named) {
    int64_t ids[] = {3, 1, 0, 0};
    const segsum_request request =
        REQUEST(.op = SEGSUM_UNSORTED_SEGMENT_SUM, .values = FLOATS(1, 2, 3, 4),
                .indices = {&ids[3], SEGSUM_INT64, 1, {4}, &(int64_t){-1}},
                .num_segments = &(int64_t){3});
    assert_refused(compute(&request), SEGSUM_ID_RANGE, "segment_ids[3] is 3");
    assert_int_equal(error.position, 3);
    assert_int_equal(segsum_compute(context, &request, sums, sizeof sums, NULL), SEGSUM_ID_RANGE);
}

TEST(a_bad_last_id_is_not_blamed_on_the_output) {
    const segsum_request request =
        REQUEST(.op = SEGSUM_SEGMENT_SUM, .values = FLOATS(1, 2), .indices = INDICES(0, 1000));
    assert_refused(compute(&request), SEGSUM_ID_GAP, "segment_ids[1] is 1000");
}

TEST(an_output_must_be_there_large_enough_and_apart) {
    assert_refused(segsum_compute(context, &THREE_ROWS, sums, 3, &error), SEGSUM_BAD_ARGUMENT,
                   "float32 [3], needs 12 bytes but output_bytes is 3");
    assert_refused(segsum_compute(context, &THREE_ROWS, NULL, 12, &error), SEGSUM_BAD_ARGUMENT,
                   "output has shape [3], but its data is NULL");

    float memory[10] = {0, 0, 0, 1, 2, 3, 4};
    segsum_request request = THREE_ROWS;
    request.values.data = &memory[3];
    for (int start = 1; start < 7; start++)
        assert_refused(segsum_compute(context, &request, &memory[start], 12, &error),
                       SEGSUM_BAD_ARGUMENT, "overlaps values");
    assert_refused(segsum_compute(context, &request, request.indices.data, 12, &error),
                   SEGSUM_BAD_ARGUMENT, "overlaps row_splits");
    assert_ok(segsum_compute(context, &request, &memory[0], 12, &error));
    assert_ok(segsum_compute(context, &request, &memory[7], 12, &error));
    assert_floats(memory, 3, 0, 7, 1, 2, 3, 4, 3, 0, 7);
}

TEST(inputs_must_be_there_and_aligned) {
    segsum_request request = THREE_ROWS;
    request.values.data = (char *)request.values.data + 1;
    assert_refused(compute(&request), SEGSUM_BAD_ARGUMENT, "not aligned for float32");
    request.values.data = NULL;
    assert_refused(compute(&request), SEGSUM_BAD_ARGUMENT, "values has shape [4], but");
    request.indices.data = NULL;
    assert_refused(compute(&request), SEGSUM_BAD_ARGUMENT, "row_splits has shape [4], but");

    request.values.shape[0] = 0;
    request.indices = INDICES(0, 0, 0, 0);
    assert_ok(compute(&request));
    assert_floats(sums, 0, 0, 0);
}

TEST(null_is_refused_or_ignored) {
    assert_refused(compute(NULL), SEGSUM_BAD_ARGUMENT, "request is NULL");
    assert_refused(segsum_compute(NULL, &THREE_ROWS, sums, sizeof sums, &error),
                   SEGSUM_BAD_ARGUMENT, "context is NULL");
    assert_int_equal(segsum_open("serial", NULL, NULL, NULL), SEGSUM_BAD_ARGUMENT);
    assert_int_equal(segsum_output_shape(&THREE_ROWS, NULL, NULL), SEGSUM_BAD_ARGUMENT);
    assert_int_equal(segsum_prepare(context, &THREE_ROWS, NULL, NULL), SEGSUM_BAD_ARGUMENT);
    assert_int_equal(segsum_prepared_run(NULL, NULL), SEGSUM_BAD_ARGUMENT);
    segsum_prepared_free(NULL);
    segsum_close(NULL);
}

TEST(an_invalid_tensor_has_no_size) {
    const segsum_tensor invalid[] = {
        {NULL, 0, 1, {1}},
        {NULL, SEGSUM_INT32, SEGSUM_MAX_RANK + 1},
        {NULL, SEGSUM_INT32, 2, {-1, -1}},
        {NULL, SEGSUM_INT32, 2, {INT64_C(1) << 32, INT64_C(1) << 32}},
    };
    for (size_t i = 0; i < COUNT_OF(invalid); i++)
        assert_int_equal(segsum_tensor_bytes(&invalid[i]), SIZE_MAX);
}

TEST(prepared_values_keep_their_dtype_and_shape) {
    segsum_prepared *prepared;
    assert_ok(segsum_prepare(context, &THREE_ROWS, &prepared, &error));
    assert_refused(segsum_prepared_set_values(prepared, &INDICES(1, 2, 3, 4), &error),
                   SEGSUM_BAD_DTYPE, "prepared for float32");
    assert_refused(segsum_prepared_set_values(prepared, &FLOATS(1, 2), &error),
                   SEGSUM_LENGTH_MISMATCH, "shape [2], but the call was prepared for [4]");
    assert_refused(segsum_prepared_get_output(prepared, sums, sizeof sums, &error),
                   SEGSUM_BAD_ARGUMENT, "no output yet");
    assert_refused(segsum_prepared_get_output(prepared, sums, 11, &error), SEGSUM_BAD_ARGUMENT,
                   "needs 12 bytes");
    segsum_prepared_free(prepared);
}

TEST(bad_settings_open_nothing) {
    const size_t size = sizeof(segsum_open_request);
    const segsum_option option = {"key", NULL};
    const struct {
        const char *name;
        segsum_open_request settings;
        const char *words;
    } mistakes[] = {
        {"serial", {0}, "sizeof(segsum_open_request)"},
        {"serial", {size, .thread_count = -1}, "thread_count is negative"},
        {"serial", {size, .option_count = 1}, "options is NULL"},
        {"serial", {size, 0, 0, &option, 1}, "sizeof(segsum_option)"},
        {"serial", {size, 0, 0, &option, 1, sizeof option}, "option 0 has a NULL"},
        {NULL, {size, .device_index = 1}, "needs an implementation's name"},
    };
    segsum_context *opened;
    for (size_t i = 0; i < COUNT_OF(mistakes); i++)
        assert_refused(segsum_open(mistakes[i].name, &mistakes[i].settings, &opened, &error),
                       SEGSUM_BAD_ARGUMENT, mistakes[i].words);
    assert_refused(segsum_open("cereal", NULL, &opened, &error), SEGSUM_BAD_PLUGIN, "'cereal'");
    assert_refused(segsum_open(BUILD_FOLDER "/lib/libsegsum.so", NULL, &opened, &error),
                   SEGSUM_BAD_PLUGIN, "is no plugin");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_request_is_read_by_its_size),
        cmocka_unit_test(what_lies_past_a_first_release_s_request_is_not_read),
        cmocka_unit_test(a_bag_s_gather_and_weights_are_checked_as_other_inputs_are),
        cmocka_unit_test(the_bad_index_that_a_kernel_met_is_named),
        cmocka_unit_test(a_bad_last_id_is_not_blamed_on_the_output),
        cmocka_unit_test(an_output_must_be_there_large_enough_and_apart),
        cmocka_unit_test(inputs_must_be_there_and_aligned),
        cmocka_unit_test(null_is_refused_or_ignored),
        cmocka_unit_test(an_invalid_tensor_has_no_size),
        cmocka_unit_test(prepared_values_keep_their_dtype_and_shape),
        cmocka_unit_test(bad_settings_open_nothing),
    };
    context = open_context("serial");
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    segsum_close(context);
    return failures;
}
