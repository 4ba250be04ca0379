/* xpu-sim against serial, on machines of many shapes. */
#include "device.h"

#include <math.h>
#include <segsum/sdk/dispatch.h>
#include <segsum/sdk/half.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static const char *const machines[] = {
    "",
    TINY_MACHINE,
    "clusters=7 cores=3 local_bytes=1500",
    "clusters=5 cores=1 local_bytes=65536",
    "clusters=3 cores=8 shared_bytes=1024",
};

static uint64_t seed;

static int64_t below(int64_t limit) {
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (int64_t)((seed >> 33) % (uint64_t)limit);
}

/* Every order of magnitude up to 2^bits is about as likely. */
static int64_t any_size(int bits) {
    return below(INT64_C(1) << below(bits + 1));
}

static void set_value(void *values, segsum_dtype dtype, int64_t i, double value) {
    if (dtype == SEGSUM_INT32)
        ((int32_t *)values)[i] = (int32_t)value * (1 << 27); /* so that sums wrap */
    else if (dtype == SEGSUM_INT64)
        ((int64_t *)values)[i] = (int64_t)value * (INT64_C(1) << 59);
    else if (dtype == SEGSUM_FLOAT32)
        ((float *)values)[i] = (float)value;
    else if (dtype == SEGSUM_FLOAT16)
        ((segsum_float16 *)values)[i] = segsum_narrow_float16((float)value);
    else if (dtype == SEGSUM_BFLOAT16)
        ((segsum_bfloat16 *)values)[i] = segsum_narrow_bfloat16((float)value);
    else
        ((double *)values)[i] = value;
}

/* Whole numbers but 0, whose sums and products are exact in any order until they are stored. Most
 * lie on one side of 0, so that a 0 that gets into a max or a min shows. */
static void *random_values(segsum_dtype dtype, int64_t count) {
    void *values = malloc((size_t)(count + 1) * sizeof(double));
    const int64_t sign = below(2) ? 1 : -1, rarity = 2 + any_size(12);
    for (int64_t i = 0; i < count; i++)
        set_value(values, dtype, i, (double)((below(rarity) ? sign : -sign) * (1 + below(15))));
    return values;
}

static void fill_indices(const segsum_call *call, int64_t *indices) {
    const int64_t rows = segsum_term_count(call), segments = call->segment_count;
    if (call->kernel == SEGSUM_UNSORTED) {
        const int64_t spread = below(2) ? segments : 1 + below(segments);
        const int64_t dropped = below(2) ? 1 : 1 + below(3 * spread);
        for (int64_t row = 0; row < rows; row++)
            indices[row] = below(spread + dropped) - dropped;
        return;
    }
    const bool is_ragged = call->kernel & (SEGSUM_RAGGED | SEGSUM_BAG);
    const int64_t count = is_ragged ? segments + 1 : rows, most = is_ragged ? rows : segments - 1;
    const int64_t rarity = 1 + any_size(6) + count / (most + 1);
    const int64_t jump =
        call->kernel == SEGSUM_SORTED_NO_GAPS ? 1 : 1 + most * rarity / (count + 1);
    int64_t index = is_ragged ? 0 : any_size(4);
    for (int64_t i = 0; i < count; i++) {
        indices[i] = index < most ? index : most;
        index += below(rarity) ? 0 : 1 + below(jump);
    }
    if (is_ragged)
        indices[segments] = rows;
}

/* Some of the results are still valid, and serial is the judge of which. */
static void disturb_indices(int64_t *indices, int64_t count) {
    const int64_t at = below(3) ? below(count) : below(2) * (count - 1);
    const int64_t wild[] = {INT64_MIN, INT64_MAX, -1, 0, indices[at] + 1, indices[at] - 1};
    const int64_t shift = below(2) ? 1 : -any_size(10);
    if (below(2))
        indices[at] = wild[below(sizeof wild / sizeof *wild)];
    else
        for (int64_t i = at; i < count; i++)
            indices[i] += shift;
}

static segsum_call random_kind(void) {
    for (;;) {
        const segsum_kernel kernel = 1U << below(6);
        const segsum_dtype dtype = 1U << below(6);
        const segsum_reduction reduction = 1U << below(4);
        const segsum_empty empty = 1U << below(3);
        const bool is_bag = kernel == SEGSUM_BAG,
                   is_integer = dtype & (SEGSUM_INT32 | SEGSUM_INT64);
        if ((is_integer && (is_bag || reduction == SEGSUM_MEAN)) ||
            (is_bag && reduction == SEGSUM_MIN))
            continue;
        return (segsum_call){.kernel = kernel,
                             .dtype = dtype,
                             .reduction = reduction,
                             .empty =
                                 is_bag || reduction == SEGSUM_SUM ? SEGSUM_EMPTY_ZERO : empty};
    }
}

static segsum_call random_call(void) {
    segsum_call call = random_kind();
    call.width = below(3) ? 1 + any_size(10) : 1;
    call.segment_count = 1 + any_size(15) / call.width;
    call.row_count = (below(2) ? any_size(16) : below(1 << 15)) / call.width;
    if (call.kernel == SEGSUM_AXIS) {
        call.segment_length = call.row_count / call.segment_count;
        call.row_count = call.segment_length * call.segment_count;
    } else if (call.kernel == SEGSUM_BAG) {
        call.gather_count = call.row_count;
        call.row_count = below(20) ? 1 + any_size(6) : 0;
    }
    return call;
}

/* Enough rows to be sorted, and either too wide or too many segments for local memory. */
static segsum_call random_call_that_sorts(void) {
    segsum_call call = random_kind();
    while (call.kernel != SEGSUM_UNSORTED)
        call = random_kind();
    const bool is_wide = below(2);
    call.width = is_wide ? 65 + below(16) : 1 + below(3);
    call.segment_count = is_wide ? 1 + any_size(6) : 4000 + below(200);
    call.row_count = is_wide ? 1500 + below(500) : 6000 + below(2000);
    return call;
}

/* Returns the status that both agree on. */
static segsum_status compare_one_call(test_device *xpu, test_device *serial,
                                      segsum_call (*draw)(void)) {
    const uint64_t first_seed = seed;
    const segsum_call call = draw();
    void *values = random_values(call.dtype, call.row_count * call.width);
    const bool has_weights = call.gather_count && call.reduction == SEGSUM_SUM && below(3);
    void *weights = has_weights ? random_values(call.dtype, call.gather_count) : NULL;
    int64_t *indices = calloc((size_t)(index_count(&call) + call.row_count + 1), sizeof *indices);
    int64_t *gather = calloc((size_t)call.gather_count + 1, sizeof *gather);
    void *expected = malloc(output_bytes(&call)), *actual = malloc(output_bytes(&call));
    fill_indices(&call, indices);
    for (int64_t i = 0; call.row_count && i < call.gather_count; i++)
        gather[i] = below(call.row_count);
    if (index_count(&call) && below(3) == 0)
        disturb_indices(indices, index_count(&call));
    else if (call.gather_count && below(3) == 0)
        disturb_indices(gather, call.gather_count);

    const segsum_status wanted =
        run_call(serial, (host_call){call, values, indices, expected, gather, weights});
    const segsum_status status =
        run_call(xpu, (host_call){call, values, indices, actual, gather, weights});
    if (status != wanted || (!status && memcmp(actual, expected, output_bytes(&call)) != 0))
        fail_msg("seed %llu on %s: status %d for %d, or a wrong result. %s",
                 (unsigned long long)first_seed, xpu->info.configuration, status, wanted,
                 xpu->message);
    free(values);
    free(weights);
    free(indices);
    free(gather);
    free(expected);
    free(actual);
    return status;
}

static void compare_calls(const char *machine, segsum_call (*draw)(void), int count) {
    test_device xpu, serial;
    open_device(&serial, load_plugin("serial"), "");
    open_device(&xpu, load_plugin("xpu-sim"), machine);
    int invalid_count = 0;
    for (int call = 0; call < count; call++)
        invalid_count += compare_one_call(&xpu, &serial, draw) == SEGSUM_INVALID_INDEX;
    assert_in_range(invalid_count, count / 50, count / 3);
    close_device(&xpu);
}

TEST(random_calls_agree_with_serial) {
    for (size_t i = 0; i < sizeof machines / sizeof *machines; i++)
        compare_calls(machines[i], random_call, 500);
}

TEST(sorted_rows_agree_with_serial) {
    compare_calls("clusters=3 cores=3 local_bytes=1024", random_call_that_sorts, 100);
}

static float sum_all(const char *machine, const float *values, int64_t count) {
    const segsum_call call = {.kernel = SEGSUM_AXIS,
                              .dtype = SEGSUM_FLOAT32,
                              .row_count = count,
                              .width = 1,
                              .segment_count = 1,
                              .segment_length = count};
    test_device xpu;
    float sum;
    open_device(&xpu, load_plugin("xpu-sim"), machine);
    assert_int_equal(run_call(&xpu, (host_call){call, values, NULL, &sum}), SEGSUM_OK);
    close_device(&xpu);
    return sum;
}

TEST(long_sums_stay_bounded_and_keep_infinities) {
    enum { COUNT = 1 << 21 };
    float *values = malloc(COUNT * sizeof *values);
    /* Each small term, and each small tile's sum, is lost when added to the first. */
    for (int64_t i = 0; i < COUNT; i++)
        values[i] = 0x1.fp-31F;
    const double exact = 1 + (COUNT - 1) * (double)values[1];
    for (size_t i = 0; i < sizeof machines / sizeof *machines; i++) {
        values[0] = 1;
        assert_true(fabs(sum_all(machines[i], values, COUNT) - exact) <= 256 * 0x1p-24 * exact);
        values[0] = -INFINITY;
        assert_true(sum_all(machines[i], values, COUNT / 16) == -INFINITY);
    }
    free(values);
}

TEST(too_small_a_machine_overflows_and_says_so) {
    test_device xpu;
    const segsum_call call = {
        .kernel = SEGSUM_AXIS, .dtype = SEGSUM_INT32, .width = 1, .segment_count = 1};
    open_device(&xpu, load_plugin("xpu-sim"), "local_bytes=1023");
    assert_int_equal(run_call(&xpu, (host_call){.call = call}), SEGSUM_DEVICE_FAULT);
    assert_contains(xpu.message, "kernel axis, cluster 0, core 0: local memory overflows");
    close_device(&xpu);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_calls_agree_with_serial),
        cmocka_unit_test(sorted_rows_agree_with_serial),
        cmocka_unit_test(long_sums_stay_bounded_and_keep_infinities),
        cmocka_unit_test(too_small_a_machine_overflows_and_says_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
