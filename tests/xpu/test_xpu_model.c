/* The cost model and its options. Its times are computed, so these tests cannot be noisy. */
#include "device.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A cycle is a nanosecond, and each of the two cores moves a byte in one. */
#define ROUND_NUMBERS                                                                              \
    "clusters=1 cores=2 bandwidth=2 clock_mhz=1000 copy_ns=100 launch_ns=1000 burst_bytes=64 "     \
    "scalar_cycles=1 vector_cycles=3 shared_cycles=7 barrier_cycles=50"

/* An eighth of the default machine, on which a short input is already a large sum. */
#define ONE_CLUSTER "clusters=1 bandwidth=64"
enum { ELEMENTS = 2 << 20 };

#define assert_near(actual, expected, tolerance)                                                   \
    assert_true(fabs((actual) - (expected)) <= (tolerance))

static double nanoseconds_of(void (*kernel)(segsum_xpu_core *, const void *), double *imbalance) {
    test_device device;
    open_device(&device, launching_plugin(), ROUND_NUMBERS);
    assert_int_equal(run_launch(&device, (segsum_xpu_launch){"timed", kernel}), SEGSUM_OK);
    if (imbalance)
        *imbalance = counter(&device, "modelled_load_imbalance");
    close_device(&device);
    return device.seconds * 1e9 - 1000;
}

static void copy_then_work(segsum_xpu_core *core, const void *arguments) {
    (void)arguments;
    segsum_xpu_copy(core, segsum_xpu_local(core, "tile", 256), SEGSUM_XPU_VALUES, 256);
    segsum_xpu_charge(core, 200);
}

static void work_during_copy(segsum_xpu_core *core, const void *arguments) {
    (void)arguments;
    segsum_xpu_copy_async(core, segsum_xpu_local(core, "tile", 256), SEGSUM_XPU_VALUES, 256);
    segsum_xpu_charge(core, 200);
    segsum_xpu_fence(core);
}

static void copy_crumbs(segsum_xpu_core *core, const void *arguments) {
    (void)arguments;
    const segsum_xpu_address tile = segsum_xpu_local(core, "tile", 64);
    segsum_xpu_copy(core, tile, SEGSUM_XPU_VALUES, 1);
    for (int i = 0; i < 3; i++)
        segsum_xpu_copy_async(core, tile + i, SEGSUM_XPU_VALUES, 1);
    segsum_xpu_fence(core);
}

TEST(a_copy_costs_its_latency_or_its_bytes_and_may_overlap_work) {
    assert_near(nanoseconds_of(copy_then_work, NULL), 1 + 256 + 200, 1e-6);
    assert_near(nanoseconds_of(work_during_copy, NULL), 1 + 256, 1e-6);
    assert_near(nanoseconds_of(copy_crumbs, NULL), 1 + 100 + 1 + 3 * 64, 1e-6);
}

static void use_vectors(segsum_xpu_core *core, const void *arguments) {
    (void)arguments;
    const segsum_xpu_address own = segsum_xpu_shared(core, "slots", 128) + 64 * core->index;
    const segsum_xpu_vector ones = {.as_int32 = {1, 1}};
    segsum_xpu_store_vector(core, own, segsum_xpu_add(core, SEGSUM_INT32, ones, ones), UINT64_MAX);
}

static void take_a_half_mean(segsum_xpu_core *core, const void *arguments) {
    (void)arguments;
    const segsum_xpu_vector sums = segsum_xpu_widen(core, SEGSUM_FLOAT16, (segsum_xpu_vector){{1}});
    segsum_xpu_narrow(core, SEGSUM_FLOAT16, segsum_xpu_divide(core, SEGSUM_FLOAT32, sums, sums));
}

TEST(a_division_costs_eight_other_vector_operations) {
    assert_near(nanoseconds_of(take_a_half_mean, NULL), 3 + 8 * 3 + 3, 1e-6);
}

static void take_turns(segsum_xpu_core *core, const void *arguments) {
    (void)arguments;
    segsum_xpu_charge(core, core->index == 0 ? 450 : 0);
    segsum_xpu_barrier(core);
    segsum_xpu_charge(core, core->index == 1 ? 250 : 0);
}

TEST(a_launch_takes_as_long_as_its_slowest_core) {
    double imbalance;
    assert_near(nanoseconds_of(use_vectors, &imbalance), 3 + 3 + 7, 1e-6);
    assert_near(imbalance, 1, 1e-9);
    assert_near(nanoseconds_of(take_turns, &imbalance), 450 + 50 + 250, 1e-6);
    assert_near(imbalance, 500.0 / 400, 1e-9);
}

/* The modelled time of xpu-sim's ragged sum for each byte. Row r has length(r) elements. */
static double ragged_cost(test_device *device, const char *options, int64_t (*length)(int64_t)) {
    int64_t *splits = calloc(ELEMENTS + 1, sizeof *splits), rows = 0;
    for (; splits[rows] < ELEMENTS; rows++)
        splits[rows + 1] = splits[rows] + length(rows);
    splits[rows] = ELEMENTS;
    const segsum_call call = {.kernel = SEGSUM_RAGGED,
                              .dtype = SEGSUM_FLOAT32,
                              .row_count = ELEMENTS,
                              .width = 1,
                              .segment_count = rows};
    open_device(device, load_plugin("xpu-sim"), options);
    assert_int_equal(run_call(device, (host_call){call, NULL, splits}), SEGSUM_OK);
    free(splits);
    return device->seconds / (4.0 * ELEMENTS + 12.0 * (double)rows + 8);
}

static double cost_on(const char *options, int64_t (*length)(int64_t)) {
    test_device device;
    const double cost = ragged_cost(&device, options, length);
    close_device(&device);
    return cost;
}

static int64_t giant(int64_t row) {
    return ELEMENTS + row;
}

static int64_t uniform(int64_t row) {
    return row * 1237 % 2049;
}

/* Half the rows have one element, a quarter two, and so on. */
static int64_t skewed(int64_t row) {
    return (row + 1) & -(row + 1);
}

TEST(half_the_bandwidth_about_doubles_a_large_sum) {
    const double ratio = cost_on("clusters=1 bandwidth=32", giant) / cost_on(ONE_CLUSTER, giant);
    assert_near(ratio, 1.95, 0.05);
}

TEST(double_buffering_beats_blocking_copies) {
    assert_true(cost_on(ONE_CLUSTER " overlap=0", giant) > 1.05 * cost_on(ONE_CLUSTER, giant));
    assert_true(cost_on(ONE_CLUSTER " overlap=0", skewed) > 1.2 * cost_on(ONE_CLUSTER, skewed));
}

TEST(skewed_rows_cost_little_more_than_even_ones) {
    const double even = cost_on(ONE_CLUSTER, uniform);
    assert_true(cost_on(ONE_CLUSTER, giant) <= 1.5 * even);
    assert_true(cost_on(ONE_CLUSTER, skewed) <= 1.5 * even);
}

/* A table of 4,096 rows of 64 floats, which is far too large for local memory. */
static double unsorted_seconds(int64_t hot_tenths) {
    enum { ROWS = 16384, SEGMENTS = 4096 };
    static int64_t ids[ROWS];
    for (int64_t row = 0; row < ROWS; row++)
        ids[row] = row % 10 < hot_tenths ? 7 : row * 1237 % SEGMENTS;
    const segsum_call call = {.kernel = SEGSUM_UNSORTED,
                              .dtype = SEGSUM_FLOAT32,
                              .row_count = ROWS,
                              .width = 64,
                              .segment_count = SEGMENTS};
    test_device device;
    open_device(&device, load_plugin("xpu-sim"), ONE_CLUSTER);
    assert_int_equal(run_call(&device, (host_call){call, NULL, ids}), SEGSUM_OK);
    close_device(&device);
    return device.seconds;
}

TEST(one_popular_id_costs_little_more_than_even_ones) {
    assert_true(unsorted_seconds(9) <= 1.2 * unsorted_seconds(0));
}

static double probe_nanoseconds(test_device *device, const segsum_call *call) {
    const segsum_plugin *plugin = device->plugin;
    double seconds;
    assert_int_equal(plugin->start_timer(device->handle, device->message), SEGSUM_OK);
    assert_int_equal(plugin->read_probe(device->handle, call, device->message), SEGSUM_OK);
    assert_int_equal(plugin->stop_timer(device->handle, &seconds, device->message), SEGSUM_OK);
    return seconds * 1e9;
}

TEST(a_bags_probe_reads_each_gathered_row_and_not_the_table) {
    const segsum_buffer table = {.bytes = 1 << 20}, splits = {.bytes = 16}, output = {.bytes = 4};
    const segsum_buffer gather = {.bytes = 80}, weights = {.bytes = 20};
    segsum_call call = {.kernel = SEGSUM_BAG,
                        .dtype = SEGSUM_FLOAT16,
                        .values = &table,
                        .indices = &splits,
                        .output = &output,
                        .gather = &gather,
                        .weights = &weights,
                        .gather_count = 10};
    test_device device;
    open_device(&device, launching_plugin(), "bandwidth=1");
    call.width = 50;
    assert_near(probe_nanoseconds(&device, &call), 10 * 100 + 120, 1e-6);
    call.width = 2; /* less than a burst */
    assert_near(probe_nanoseconds(&device, &call), 10 * 64 + 120, 1e-6);
    close_device(&device);
}

TEST(a_large_sum_is_counted_and_comes_near_the_probe) {
    test_device device;
    const double cost = ragged_cost(&device, ONE_CLUSTER, giant);
    assert_near(counter(&device, "modelled_bytes_copied") / (4.0 * ELEMENTS), 1.005, 0.005);
    assert_near(counter(&device, "modelled_local_peak_bytes"), 8192, 0);
    assert_near(counter(&device, "modelled_load_imbalance"), 1.025, 0.025);

    const segsum_buffer values = {.bytes = 400}, indices = {.bytes = 200}, output = {.bytes = 40};
    const segsum_call call = {.values = &values, .indices = &indices, .output = &output};
    assert_near(probe_nanoseconds(&device, &call), 10, 1e-9);
    assert_near(10e-9 / 640 / cost, 0.95, 0.05);
    assert_int_equal(device.plugin->clock, SEGSUM_CLOCK_MODELLED);
    close_device(&device);
}

TEST(the_configuration_holds_the_whole_of_the_largest_model) {
    const char *largest = "clusters=64 cores=256 local_bytes=1048576 shared_bytes=16777216 "
                          "bandwidth=100000 burst_bytes=4096 copy_ns=1000000 overlap=0 "
                          "launch_ns=1000000 clock_mhz=100000 scalar_cycles=1000 "
                          "vector_cycles=1000 shared_cycles=1000 barrier_cycles=10000";
    test_device device;
    open_device(&device, launching_plugin(), largest);
    assert_string_equal(strchr(device.info.configuration, ' ') + 1, largest);
    close_device(&device);
}

TEST(bad_options_are_refused) {
    const char *const refusals[][2] = {
        {"cores=0", "cores=0: expected a whole number from 1 to 256"},
        {"cores=", "cores=: expected a whole number"},
        {"local_bytes=8K", "local_bytes=8K: expected a whole number"},
        {"bandwidth=99999999999999999999", "from 1 to 100000"},
        {"core=2", "unknown option 'core'; the machine has clusters=8 cores=64"},
    };
    for (size_t i = 0; i < sizeof refusals / sizeof *refusals; i++) {
        test_device device;
        assert_int_equal(try_to_open(&device, launching_plugin(), refusals[i][0]),
                         SEGSUM_BAD_OPTION);
        assert_contains(device.message, refusals[i][1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_copy_costs_its_latency_or_its_bytes_and_may_overlap_work),
        cmocka_unit_test(a_division_costs_eight_other_vector_operations),
        cmocka_unit_test(a_launch_takes_as_long_as_its_slowest_core),
        cmocka_unit_test(half_the_bandwidth_about_doubles_a_large_sum),
        cmocka_unit_test(double_buffering_beats_blocking_copies),
        cmocka_unit_test(skewed_rows_cost_little_more_than_even_ones),
        cmocka_unit_test(one_popular_id_costs_little_more_than_even_ones),
        cmocka_unit_test(a_bags_probe_reads_each_gathered_row_and_not_the_table),
        cmocka_unit_test(a_large_sum_is_counted_and_comes_near_the_probe),
        cmocka_unit_test(the_configuration_holds_the_whole_of_the_largest_model),
        cmocka_unit_test(bad_options_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
