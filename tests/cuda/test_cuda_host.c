/* The host plumbing that every CUDA plugin shares, on the simulator's runtime. */
#include "rig.h"

#define PLUMBING BUILD_FOLDER "/tests/plugins/plumbing.so"

static plugin_device device;

static int open_device(void **state) {
    (void)state;
    return try_to_open(&device, PLUMBING, NULL, NULL);
}

static int close_device(void **state) {
    (void)state;
    device_close(&device);
    return 0;
}

TEST(running_out_of_memory_leaves_the_device_usable) {
    segsum_buffer buffer;
    assert_int_equal(device_allocate(&device, 1ULL << 40, &buffer, message), SEGSUM_OUT_OF_MEMORY);
    assert_message_has("cannot allocate 1099511627776 bytes of device memory");

    const float values[] = {1, 2};
    const int64_t splits[] = {0, 2};
    const trial given = {{.kernel = SEGSUM_RAGGED,
                          .dtype = SEGSUM_FLOAT32,
                          .row_count = 2,
                          .width = 1,
                          .segment_count = 1},
                         values,
                         splits};
    float sum = 0;
    assert_int_equal(run_trial(&device, &given, &sum), SEGSUM_OK);
    assert_true(sum == 3);
}

static const char zeros[2000000];

TEST(a_probe_can_be_timed_on_any_buffers) {
    const segsum_plugin *plugin = &device.plugin;
    segsum_buffer values = place(&device, zeros, 20002, 4, 1);
    segsum_buffer indices = place(&device, NULL, 0, 8, 1), output = place(&device, NULL, 2, 4, 1);
    const segsum_call call = {.values = &values, .indices = &indices, .output = &output};
    double seconds = -1;
    assert_int_equal(plugin->flush_cache(device.handle, message), SEGSUM_OK);
    assert_int_equal(plugin->start_timer(device.handle, message), SEGSUM_OK);
    assert_int_equal(plugin->read_probe(device.handle, &call, message), SEGSUM_OK);
    assert_int_equal(plugin->stop_timer(device.handle, &seconds, message), SEGSUM_OK);
    assert_true(seconds > 0);
    device_release(&device, &values);
    device_release(&device, &indices);
    device_release(&device, &output);
}

/* In words of each size, and with both widths of indices. The last row shows that none is read too
 * far. */
TEST(a_probe_follows_the_indices_of_a_bag) {
    const int64_t rows[] = {999, 0, 999, 5, 998}, widths[] = {3, 6, 8, 1000};
    for (size_t i = 0; i < 2 * sizeof widths / sizeof *widths; i++) {
        const segsum_dtype index_dtype = i % 2 ? SEGSUM_INT32 : SEGSUM_INT64;
        segsum_buffer values = place(&device, zeros, 1000 * widths[i / 2], 2, 0);
        segsum_buffer gather = place_indices(&device, rows, 5, index_dtype, 0), none = {0};
        const segsum_call call = {.kernel = SEGSUM_BAG,
                                  .dtype = SEGSUM_FLOAT16,
                                  .index_dtype = index_dtype,
                                  .width = widths[i / 2],
                                  .values = &values,
                                  .indices = &none,
                                  .output = &none,
                                  .gather = &gather,
                                  .weights = &none,
                                  .gather_count = 5};
        assert_int_equal(device.plugin.read_probe(device.handle, &call, message), SEGSUM_OK);
        assert_int_equal(device_synchronise(&device, message), SEGSUM_OK);
        device_release(&device, &values);
        device_release(&device, &gather);
    }
}

TEST(a_probe_that_left_its_buffer_would_be_seen) {
    segsum_buffer values = place(&device, zeros, 1024, 4, 0), none = {0};
    values.bytes += 16;
    const segsum_call call = {.values = &values, .indices = &none, .output = &none};
    assert_true(device.plugin.read_probe(device.handle, &call, message) == SEGSUM_DEVICE_FAULT ||
                device_synchronise(&device, message) == SEGSUM_DEVICE_FAULT);
    device_release(&device, &values);
}

TEST(an_option_is_refused_by_name) {
    assert_int_equal(try_to_open(&device, PLUMBING, "colour", "red"), SEGSUM_BAD_OPTION);
    assert_message_has("unknown option 'colour'");
}

#define WITH_DEVICE(test) cmocka_unit_test_setup_teardown(test, open_device, close_device)

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_DEVICE(running_out_of_memory_leaves_the_device_usable),
        WITH_DEVICE(a_probe_can_be_timed_on_any_buffers),
        WITH_DEVICE(a_probe_follows_the_indices_of_a_bag),
        cmocka_unit_test(an_option_is_refused_by_name),
        WITH_DEVICE(a_probe_that_left_its_buffer_would_be_seen), /* last: the fault is sticky */
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
