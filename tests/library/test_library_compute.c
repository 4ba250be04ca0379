/* Random calls of all six operators, with random strides, against sums made element by element. */
#include "tests/library/support.h"

#include <pthread.h>

enum { MAX_ROWS = 12, MAX_SEGMENTS = 6, MAX_OUTPUT = 4 * 4 * 4 * 4 };

typedef struct {
    segsum_request request;
    storage values, indices;
    int64_t num_segments, dim[SEGSUM_MAX_RANK];
    int64_t output_count, expected[MAX_OUTPUT];
} trial;

static void make_reduction(random_stream *random, trial *made) {
    segsum_request *request = &made->request;
    segsum_tensor *values = &request->values;
    values->rank = (int32_t)random_below(random, 5);
    bool is_reduced[SEGSUM_MAX_RANK] = {0};
    for (int32_t axis = 0; axis < values->rank; axis++) {
        values->shape[axis] = random_below(random, 20) ? 1 + random_below(random, 4) : 0;
        is_reduced[axis] = random_below(random, 2);
        if (is_reduced[axis])
            made->dim[request->dim_count++] = axis - random_below(random, 2) * values->rank;
    }
    request->dim = made->dim;
    request->keep_dim = random_below(random, 2);
    fill_randomly(random, values, &made->values);

    made->output_count = 1;
    for (int32_t axis = 0; axis < values->rank; axis++) {
        is_reduced[axis] |= request->dim_count == 0;
        made->output_count *= is_reduced[axis] ? 1 : values->shape[axis];
    }
    for (int64_t i = 0; i < count_elements(values); i++) {
        int64_t target = 0, stride = 1, rest = i;
        for (int32_t axis = values->rank; axis-- > 0; rest /= values->shape[axis])
            if (!is_reduced[axis]) {
                target += rest % values->shape[axis] * stride;
                stride *= values->shape[axis];
            }
        made->expected[target] += get(values, i);
    }
}

static void make_segments(random_stream *random, trial *made) {
    segsum_request *request = &made->request;
    const segsum_operator op = request->op;
    const int64_t least = op == SEGSUM_SEGMENT_SUM, segments = 1 + random_below(random, 6);
    int64_t ids[MAX_ROWS], splits[MAX_SEGMENTS + 1] = {0}, rows = 0;
    for (int64_t segment = 0; segment < segments; splits[++segment] = rows)
        for (int64_t left = least + random_below(random, 3 - least); left > 0; left--)
            ids[rows++] = op == SEGSUM_UNSORTED_SEGMENT_SUM ? random_below(random, segments + 1) - 1
                                                            : segment;

    segsum_tensor *values = &request->values;
    values->rank = op == SEGSUM_REDUCE_SUBARRAYS_SUM ? 1 : 1 + (int32_t)random_below(random, 3);
    values->shape[0] = rows;
    int64_t width = 1;
    for (int32_t axis = 1; axis < values->rank; axis++)
        width *= values->shape[axis] = random_below(random, 4);
    fill_randomly(random, values, &made->values);

    const bool has_splits = op == SEGSUM_REDUCE_SUBARRAYS_SUM || op == SEGSUM_RAGGED_SUM;
    request->indices = scatter_indices(random, has_splits ? splits : ids,
                                       has_splits ? segments + 1 : rows, &made->indices);
    made->num_segments = segments;
    if (!has_splits && op != SEGSUM_SEGMENT_SUM)
        request->num_segments = &made->num_segments;
    made->output_count = op == SEGSUM_REDUCE_SUBARRAYS_SUM && rows == 0 ? 0 : segments * width;
    for (int64_t i = 0; i < rows * width; i++)
        if (ids[i / width] >= 0)
            made->expected[ids[i / width] * width + i % width] += get(values, i);
}

static segsum_status compute_prepared(segsum_context *context, const segsum_request *request,
                                      void *output, size_t bytes, segsum_error *failure) {
    segsum_prepared *prepared;
    segsum_status status = segsum_prepare(context, request, &prepared, failure);
    if (status == SEGSUM_OK)
        status = segsum_prepared_run(prepared, failure);
    if (status == SEGSUM_OK)
        status = segsum_prepared_get_output(prepared, output, bytes, failure);
    segsum_prepared_free(prepared);
    return status;
}

/* Asserts nothing, since cmocka cannot in a thread. */
static bool passes(segsum_context *context, uint64_t seed) {
    random_stream random = {seed};
    trial made = {REQUEST(.op = SEGSUM_REDUCE_SUBARRAYS_SUM + (uint32_t)random_below(&random, 6),
                          .values.dtype = 1U << random_below(&random, 4))};
    (made.request.op == SEGSUM_REDUCE_SUM ? make_reduction : make_segments)(&random, &made);

    segsum_tensor output = {0};
    bool is_right = segsum_output_shape(&made.request, &output, &error) == SEGSUM_OK &&
                    count_elements(&output) == made.output_count;
    if (is_right) {
        const size_t bytes = segsum_tensor_bytes(&output);
        output.data = bytes ? memset(malloc(bytes), 0x55, bytes) : NULL;
        is_right = (seed % 2 ? segsum_compute : compute_prepared)(
                       context, &made.request, output.data, bytes, &error) == SEGSUM_OK;
    }
    for (int64_t i = 0; is_right && output.data && i < made.output_count; i++)
        is_right = get(&output, i) == made.expected[i];
    free(output.data);
    free(made.values.memory);
    free(made.indices.memory);
    return is_right;
}

static void try_seeds(const char *implementation, uint64_t count) {
    segsum_context *context = open_context(implementation);
    for (uint64_t seed = 0; seed < count; seed++)
        if (!passes(context, seed))
            fail_msg("%s, seed %d: %s", segsum_implementation_name(context), (int)seed,
                     error.message);
    segsum_close(context);
}

TEST(serial_sums_strided_inputs) {
    try_seeds("serial", 5000);
}

TEST(so_does_a_device_with_memory_of_its_own) {
    try_seeds("xpu-sim", 100);
}

TEST(the_best_available_serves_every_call) {
    try_seeds(NULL, 1000);
}

/* Given no context, it opens its own. Returns NULL if all went well. */
static void *work(void *shared) {
    segsum_context *own = NULL;
    bool is_right = shared || segsum_open("serial", NULL, &own, NULL) == SEGSUM_OK;
    for (uint64_t seed = 0; is_right && seed < 500; seed++)
        is_right = passes(shared ? shared : own, seed);
    segsum_close(own);
    return is_right ? NULL : "failed";
}

TEST(threads_share_a_context_or_open_their_own) {
    segsum_context *shared = open_context(NULL);
    pthread_t threads[6];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_create(&threads[i], NULL, work, i % 2 ? shared : NULL);
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        void *failure;
        pthread_join(threads[i], &failure);
        assert_null(failure);
    }
    segsum_close(shared);
}

TEST(one_id_may_stand_for_all) {
    segsum_context *context = open_context("serial");
    const segsum_tensor ones = {&(int64_t){1}, SEGSUM_INT64, 1, {3}, &(int64_t){0}};
    const segsum_request request =
        REQUEST(.op = SEGSUM_SEGMENT_SUM, .values = FLOATS(1, 2, 4), .indices = ones);
    float sums[2];
    assert_ok(segsum_compute(context, &request, sums, sizeof sums, &error));
    assert_floats(sums, 0, 7);
    segsum_close(context);
}

TEST(a_shape_needs_no_values) {
    const segsum_request request =
        REQUEST(.op = SEGSUM_SORTED_SEGMENT_SUM, .values = {NULL, SEGSUM_FLOAT64, 2, {3, 5}},
                .indices = INDICES(0, 0, 6));
    segsum_tensor output;
    assert_ok(segsum_output_shape(&request, &output, &error));
    assert_int_equal(output.rank, 2);
    assert_memory_equal(output.shape, ((int64_t[]){7, 5}), 2 * sizeof(int64_t));
    assert_int_equal(segsum_tensor_bytes(&output), 7 * 5 * sizeof(double));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(serial_sums_strided_inputs),
        cmocka_unit_test(so_does_a_device_with_memory_of_its_own),
        cmocka_unit_test(the_best_available_serves_every_call),
        cmocka_unit_test(threads_share_a_context_or_open_their_own),
        cmocka_unit_test(one_id_may_stand_for_all),
        cmocka_unit_test(a_shape_needs_no_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
