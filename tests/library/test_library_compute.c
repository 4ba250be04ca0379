/* Random calls of every operator, with random strides, against results made element by element. */
#include "tests/library/support.h"

#include <pthread.h>

enum { MAX_ROWS = 12, MAX_SEGMENTS = 6, MAX_OUTPUT = 4 * 4 * 4 * 4 };

typedef struct {
    segsum_request request;
    storage stores[INPUT_COUNT];
    int64_t num_segments, dim[SEGSUM_MAX_RANK];
    int64_t output_count, expected[MAX_OUTPUT];
    bool has_term[MAX_OUTPUT];
} trial;

static void expect_term(trial *made, int64_t element, int64_t term) {
    int64_t *result = &made->expected[element];
    if (made->request.reduction == SEGSUM_MAX && made->has_term[element])
        *result = MAX(*result, term);
    else if (made->request.reduction == SEGSUM_MIN && made->has_term[element])
        *result = MIN(*result, term);
    else
        *result += term;
    made->has_term[element] = true;
}

/* Means are left out, since these results have to be integers. */
static void choose_operator(random_stream *random, segsum_request *request) {
    const segsum_reduction reductions[] = {0, SEGSUM_SUM, SEGSUM_MAX, SEGSUM_MIN};
    request->op = 1 + (uint32_t)random_below(random, SEGSUM_EMBEDDING_BAG);
    const bool is_bag = takes_gather(request->op);
    request->values.dtype = is_bag ? SEGSUM_FLOAT32 << random_below(random, 4)
                                   : SEGSUM_INT32 << random_below(random, DTYPE_COUNT);
    if (takes_reduction(request->op))
        request->reduction = reductions[random_below(random, 4 - is_bag)];
    if (takes_empty(request->op))
        request->empty = SEGSUM_EMPTY_ZERO;
}

static void make_axes(random_stream *random, trial *made) {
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
    fill_randomly(random, values, &made->stores[INPUT_VALUES]);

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
        expect_term(made, target, get(values, i));
    }
}

static segsum_tensor make_indices(random_stream *random, trial *made, input_role role,
                                  const int64_t *entries, int64_t count) {
    const bool is_narrow = takes_reduction(made->request.op) && random_below(random, 2);
    return scatter_entries(random, is_narrow ? SEGSUM_INT32 : SEGSUM_INT64, entries, count,
                           &made->stores[role]);
}

/* Says which row each term is, and by what it is multiplied. */
static void make_terms(random_stream *random, trial *made, int64_t count, int64_t *rows,
                       int64_t *weights) {
    segsum_request *request = &made->request;
    const bool is_bag = takes_gather(request->op);
    const bool is_weighted = is_bag && request->reduction == SEGSUM_SUM;
    request->values.shape[0] = is_bag ? 1 + random_below(random, MAX_ROWS) : count;
    for (int64_t i = 0; i < count; i++) {
        rows[i] = is_bag ? random_below(random, request->values.shape[0]) : i;
        weights[i] = is_weighted ? random_below(random, 3) - 1 : 1;
    }
    if (is_bag)
        request->gather = make_indices(random, made, INPUT_GATHER, rows, count);
    if (is_weighted)
        request->weights = scatter_entries(random, request->values.dtype, weights, count,
                                           &made->stores[INPUT_WEIGHTS]);
}

static void make_segments(random_stream *random, trial *made) {
    segsum_request *request = &made->request;
    const segsum_operator op = request->op;
    const int64_t least = op == SEGSUM_SEGMENT_SUM, segments = 1 + random_below(random, 6);
    int64_t ids[MAX_ROWS], splits[MAX_SEGMENTS + 1] = {0}, count = 0;
    for (int64_t segment = 0; segment < segments; splits[++segment] = count)
        for (int64_t left = least + random_below(random, 3 - least); left > 0; left--)
            ids[count++] =
                takes_unsorted_ids(op) ? random_below(random, segments + 1) - 1 : segment;
    int64_t rows[MAX_ROWS], weights[MAX_ROWS];
    make_terms(random, made, count, rows, weights);

    segsum_tensor *values = &request->values;
    values->rank = op == SEGSUM_REDUCE_SUBARRAYS_SUM ? 1 : 1 + (int32_t)random_below(random, 3);
    int64_t width = 1;
    for (int32_t axis = 1; axis < values->rank; axis++)
        width *= values->shape[axis] = random_below(random, 4);
    fill_randomly(random, values, &made->stores[INPUT_VALUES]);

    request->indices = takes_splits(op)
                           ? make_indices(random, made, INPUT_INDICES, splits, segments + 1)
                           : make_indices(random, made, INPUT_INDICES, ids, count);
    made->num_segments = segments;
    if (operator_of(op)->num_segments != NOT_TAKEN)
        request->num_segments = &made->num_segments;
    made->output_count = op == SEGSUM_REDUCE_SUBARRAYS_SUM && count == 0 ? 0 : segments * width;
    for (int64_t i = 0; i < count; i++)
        for (int64_t column = 0; column < width && ids[i] >= 0; column++)
            expect_term(made, ids[i] * width + column,
                        weights[i] * get(values, rows[i] * width + column));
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
    trial made = {REQUEST()};
    choose_operator(&random, &made.request);
    (takes_axes(made.request.op) ? make_axes : make_segments)(&random, &made);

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
    for (input_role role = 0; role < INPUT_COUNT; role++)
        free(made.stores[role].memory);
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

TEST(serial_reduces_strided_inputs) {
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
        cmocka_unit_test(serial_reduces_strided_inputs),
        cmocka_unit_test(so_does_a_device_with_memory_of_its_own),
        cmocka_unit_test(the_best_available_serves_every_call),
        cmocka_unit_test(threads_share_a_context_or_open_their_own),
        cmocka_unit_test(one_id_may_stand_for_all),
        cmocka_unit_test(a_shape_needs_no_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
