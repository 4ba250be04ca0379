/* What the vector operations compute. The assertions run inside kernels. */
#include "device.h"

#include <math.h>

typedef segsum_xpu_vector vector;

static void integers_wrap_and_compare_as_signed(segsum_xpu_core *core, const void *arguments) {
    (void)arguments;
    const vector a = {.as_int32 = {INT32_MAX, -1, 5}}, b = {.as_int32 = {1, 0, 5}};
    const vector sum = {.as_int32 = {INT32_MIN, -1, 10}};
    assert_memory_equal(segsum_xpu_add(core, SEGSUM_INT32, a, b).as_int32, &sum, sizeof sum);
    assert_memory_equal(segsum_xpu_subtract(core, SEGSUM_INT32, sum, b).as_int32, &a, sizeof a);
    assert_int_equal(segsum_xpu_less(core, SEGSUM_INT32, a, b), 0xf0);
    assert_int_equal(segsum_xpu_equal(core, SEGSUM_INT32, a, b), ~UINT64_C(0xff));

    const vector c = {.as_int64 = {[7] = INT64_MIN}}, d = {.as_int64 = {[7] = 1}};
    assert_int_equal(segsum_xpu_subtract(core, SEGSUM_INT64, c, d).as_int64[7], INT64_MAX);
    assert_int_equal(segsum_xpu_less(core, SEGSUM_INT64, c, d), UINT64_C(0xff) << 56);
}

static void floats_compare_by_value(segsum_xpu_core *core, const void *arguments) {
    (void)arguments;
    const vector a = {.as_float32 = {NAN, -0.0F, -2}}, b = {.as_float32 = {NAN, 0, -1}};
    assert_int_equal(segsum_xpu_equal(core, SEGSUM_FLOAT32, a, b), ~UINT64_C(0xf0f));
    assert_int_equal(segsum_xpu_less(core, SEGSUM_FLOAT32, a, b), 0xf00);

    const vector c = {.as_float64 = {NAN, -0.0, -2}}, d = {.as_float64 = {NAN, 0, -1}};
    assert_int_equal(segsum_xpu_equal(core, SEGSUM_FLOAT64, c, d), ~UINT64_C(0xff00ff));
    assert_int_equal(segsum_xpu_less(core, SEGSUM_FLOAT64, c, d), 0xff0000);
}

static void a_maximum_is_signed_and_keeps_a_nan(segsum_xpu_core *core, const void *arguments) {
    (void)arguments;
    const vector a = {.as_int32 = {-1, 2, INT32_MIN}}, b = {.as_int32 = {1, -2, -3}};
    const vector larger = {.as_int32 = {1, 2, -3}};
    assert_memory_equal(segsum_xpu_maximum(core, SEGSUM_INT32, a, b).as_int32, &larger, sizeof a);
    const vector c = {.as_int64 = {[7] = INT64_MIN}}, d = {.as_int64 = {[7] = 1}};
    assert_int_equal(segsum_xpu_maximum(core, SEGSUM_INT64, c, d).as_int64[7], 1);

    const vector e = {.as_float32 = {NAN, INFINITY, -2}}, f = {.as_float32 = {1, NAN, -INFINITY}};
    const vector floats = segsum_xpu_maximum(core, SEGSUM_FLOAT32, e, f);
    assert_true(isnan(floats.as_float32[0]) && isnan(floats.as_float32[1]) &&
                floats.as_float32[2] == -2);
    const vector g = {.as_float64 = {NAN, INFINITY, -2}}, h = {.as_float64 = {1, NAN, -INFINITY}};
    const vector doubles = segsum_xpu_maximum(core, SEGSUM_FLOAT64, g, h);
    assert_true(isnan(doubles.as_float64[0]) && isnan(doubles.as_float64[1]) &&
                doubles.as_float64[2] == -2);
}

static void products_wrap_and_quotients_round(segsum_xpu_core *core, const void *arguments) {
    (void)arguments;
    const vector a = {.as_int32 = {[15] = INT32_MAX}}, b = {.as_int32 = {[15] = 2}};
    assert_int_equal(segsum_xpu_multiply(core, SEGSUM_INT32, a, b).as_int32[15], -2);
    const vector c = {.as_float32 = {[15] = 5}}, d = {.as_float32 = {[15] = 3}};
    assert_true(segsum_xpu_multiply(core, SEGSUM_FLOAT32, c, d).as_float32[15] == 15);
    assert_true(segsum_xpu_divide(core, SEGSUM_FLOAT32, c, d).as_float32[15] == 0x1.aaaaaap0F);
}

static void halves_round_a_tie_to_even(segsum_xpu_core *core, const void *arguments) {
    (void)arguments;
    const vector floats = {.as_float32 = {2049, 2051, 65520, 257, [15] = -259}};
    const vector float16s = {.as_float16 = {0x6800, 0x6802, 0x7c00, 0x5c04, [15] = 0xdc0c}};
    const vector bfloat16s = {.as_bfloat16 = {0x4500, 0x4500, 0x4780, 0x4380, [15] = 0xc382}};
    assert_memory_equal(segsum_xpu_narrow(core, SEGSUM_FLOAT16, floats).as_float16, &float16s,
                        sizeof floats);
    assert_memory_equal(segsum_xpu_narrow(core, SEGSUM_BFLOAT16, floats).as_bfloat16, &bfloat16s,
                        sizeof floats);
    assert_true(segsum_xpu_widen(core, SEGSUM_FLOAT16, float16s).as_float32[15] == -259);
    assert_true(segsum_xpu_widen(core, SEGSUM_BFLOAT16, bfloat16s).as_float32[15] == -260);
}

static void masks_and_shifts_count_bytes(segsum_xpu_core *core, const void *arguments) {
    (void)arguments;
    const vector a = {.as_int64 = {1, 2, 3, 4, 5, 6, 7, 8}}, b = {.as_int64 = {-1, -2, -3}};
    const vector shifted = {.as_int64 = {3, 4, 5, 6, 7, 8, -1, -2}};
    assert_memory_equal(segsum_xpu_shift(core, a, b, 16).as_int64, &shifted, sizeof shifted);
    assert_memory_equal(segsum_xpu_shift(core, a, b, 64).as_int64, &b, sizeof b);

    const segsum_xpu_mask mask = UINT64_C(0xff00000000ff0000);
    const vector mixed = {.as_int64 = {-1, -2, 3, [7] = 8}},
                 kept = {.as_int64 = {[2] = 3, [7] = 8}};
    assert_memory_equal(segsum_xpu_select(core, mask, a, b).as_int64, &mixed, sizeof mixed);

    const segsum_xpu_address slot = segsum_xpu_local(core, "slot", sizeof a);
    segsum_xpu_store_vector(core, slot, b, UINT64_MAX);
    segsum_xpu_store_vector(core, slot, a, mask);
    assert_memory_equal(segsum_xpu_load_vector(core, slot, UINT64_MAX).as_int64, &mixed, sizeof a);
    assert_memory_equal(segsum_xpu_load_vector(core, slot, mask).as_int64, &kept, sizeof kept);
}

static segsum_xpu_launch launches[] = {
    {"integers_wrap_and_compare_as_signed", integers_wrap_and_compare_as_signed},
    {"floats_compare_by_value", floats_compare_by_value},
    {"a_maximum_is_signed_and_keeps_a_nan", a_maximum_is_signed_and_keeps_a_nan},
    {"products_wrap_and_quotients_round", products_wrap_and_quotients_round},
    {"halves_round_a_tie_to_even", halves_round_a_tie_to_even},
    {"masks_and_shifts_count_bytes", masks_and_shifts_count_bytes},
};
enum { LAUNCH_COUNT = sizeof launches / sizeof *launches };

static void run_kernel(void **state) {
    test_device device;
    open_device(&device, launching_plugin(), TINY_MACHINE);
    assert_int_equal(run_launch(&device, *(segsum_xpu_launch *)*state), SEGSUM_OK);
    close_device(&device);
}

int main(void) {
    struct CMUnitTest tests[LAUNCH_COUNT];
    for (size_t i = 0; i < LAUNCH_COUNT; i++)
        tests[i] = (struct CMUnitTest){launches[i].name, run_kernel, .initial_state = &launches[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
