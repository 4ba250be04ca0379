/* The core's conversions and the SDK's are written apart, and must agree on every half. */
#include "core/halves.h"
#include "harness/reference/lanes.h"
#include "tests/unit.h"

#include <math.h>
#include <segsum/sdk/half.h>

static const segsum_dtype halves[] = {SEGSUM_FLOAT16, SEGSUM_BFLOAT16};

static float widen(segsum_dtype dtype, uint16_t bits) {
    return dtype == SEGSUM_FLOAT16 ? segsum_widen_float16((segsum_float16){bits})
                                   : segsum_widen_bfloat16((segsum_bfloat16){bits});
}

static void assert_rounds_to(segsum_dtype dtype, float value, unsigned bits) {
    assert_int_equal(half_bits(dtype_of(dtype), value), bits);
    assert_int_equal(dtype == SEGSUM_FLOAT16 ? segsum_narrow_float16(value).bits
                                             : segsum_narrow_bfloat16(value).bits,
                     bits);
}

TEST(known_numbers_have_their_published_bits) {
    assert_rounds_to(SEGSUM_FLOAT16, 1, 0x3c00);
    assert_rounds_to(SEGSUM_FLOAT16, -65504, 0xfbff);
    assert_rounds_to(SEGSUM_FLOAT16, 65519.99F, 0x7bff);
    assert_rounds_to(SEGSUM_FLOAT16, 65520, 0x7c00);
    assert_rounds_to(SEGSUM_FLOAT16, -1e30F, 0xfc00);
    assert_rounds_to(SEGSUM_FLOAT16, 0x1p-24F, 1);
    assert_rounds_to(SEGSUM_FLOAT16, 1e-30F, 0);
    assert_rounds_to(SEGSUM_FLOAT16, NAN, 0x7e00);
    assert_rounds_to(SEGSUM_BFLOAT16, 1, 0x3f80);
    assert_rounds_to(SEGSUM_BFLOAT16, 3.14159F, 0x4049);
    assert_rounds_to(SEGSUM_BFLOAT16, FLT_MAX, 0x7f80);
    assert_rounds_to(SEGSUM_BFLOAT16, NAN, 0x7fc0);
    assert_int_equal(segsum_narrow_bfloat16(segsum_float_from_bits(0x7fffffff)).bits, 0x7fc0);
}

TEST(every_half_widens_exactly_and_comes_back) {
    for (size_t i = 0; i < COUNT_OF(halves); i++)
        for (unsigned bits = 0; bits <= UINT16_MAX; bits++) {
            const float wide = widen(halves[i], bits);
            const double value = half_value(dtype_of(halves[i]), bits);
            assert_true(value == wide || (isnan(value) && isnan(wide)));
            lanes read;
            const int16_t four[] = {0, 0, 0, (int16_t)bits};
            read_half_lanes(dtype_of(halves[i]), four, &read);
            assert_true(read[3] == wide || (isnan(read[3]) && isnan(wide)));
            if (!isnan(wide))
                assert_rounds_to(halves[i], wide, bits);
        }
}

TEST(a_tie_goes_to_the_even_neighbour_and_the_least_more_decides_it) {
    for (size_t i = 0; i < COUNT_OF(halves); i++)
        for (unsigned bits = 0; isfinite(widen(halves[i], bits + 1)); bits++) {
            const float tie = widen(halves[i], bits) / 2 + widen(halves[i], bits + 1) / 2;
            assert_rounds_to(halves[i], tie, bits + bits % 2);
            assert_rounds_to(halves[i], nextafterf(tie, 0), bits);
            assert_rounds_to(halves[i], -nextafterf(tie, INFINITY), 0x8000 + bits + 1);
        }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(known_numbers_have_their_published_bits),
        cmocka_unit_test(every_half_widens_exactly_and_comes_back),
        cmocka_unit_test(a_tie_goes_to_the_even_neighbour_and_the_least_more_decides_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
