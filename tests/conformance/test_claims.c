/* Which claims load. */
#include "base/list.h"
#include "core/claims.h"
#include "core/operators.h"
#include "tests/unit.h"

#include <stdio.h>
#include <string.h>

static claim_list list;
static char message[SEGSUM_MESSAGE_SIZE];

static const segsum_claim *read_as(uint32_t abi_version, segsum_claim claim) {
    return claims_copy(&list, &claim, 1, sizeof claim, abi_version, message) == SEGSUM_OK
               ? list.rows
               : NULL;
}

TEST(an_undefined_bit_is_refused_by_its_member_and_every_other_is_kept) {
    segsum_claim claim;
    const struct {
        const char *name;
        uint32_t *mask;
        int defined_count;
    } members[] = {{"kernels", &claim.kernels, 6},
                   {"dtypes", &claim.dtypes, 6},
                   {"flags", &claim.flags, 10},
                   {"reductions", &claim.reductions, 4},
                   {"empties", &claim.empties, 3}};
    for (size_t i = 0; i < COUNT_OF(members); i++)
        for (int bit = 0; bit < 32; bit++) {
            claim = (segsum_claim){SEGSUM_RAGGED, SEGSUM_FLOAT32};
            *members[i].mask |= 1U << bit;
            const segsum_claim *read = read_as(SEGSUM_PLUGIN_ABI, claim);
            char words[64];
            snprintf(words, sizeof words, "bits %#x in `%s`", 1U << bit, members[i].name);
            if (bit < members[i].defined_count)
                assert_true(read && memcmp(read, &claim, sizeof claim) == 0);
            else
                assert_true(!read && strstr(message, words));
        }
}

TEST(what_lies_past_the_claim_of_a_plugin_s_abi_is_not_read) {
    const segsum_claim written = {SEGSUM_UNSORTED, SEGSUM_INT32, .max_elements = 9, .alignment = -1,
                                  .reductions = ~0U};
    const segsum_claim *claim = read_as(1, written);
    assert_true(claim->max_elements == 9 && claim->alignment == 0 && claim->reductions == 0);
    claim = read_as(2, (segsum_claim){1, 1, .empties = SEGSUM_EMPTY_ZERO, .width_multiple = 4});
    assert_true(claim->empties == SEGSUM_EMPTY_ZERO && claim->width_multiple == 0);
}

TEST(a_claim_takes_int32_indices_or_either_but_not_both) {
    assert_null(
        read_as(3, (segsum_claim){1, 1, .flags = SEGSUM_INT32_INDICES | SEGSUM_EITHER_INDICES}));
    assert_non_null(strstr(message, "both int32_indices and either_indices"));
}

TEST(either_indices_gets_the_dtype_of_the_longer_list_while_the_counts_fit) {
    const segsum_claim either = {.flags = SEGSUM_EITHER_INDICES}, plain = {0};
    call_plan bag = {
        .steps = {{SEGSUM_BAG, .row_count = 9, .segment_count = 4, .gather_count = 20}},
        .input_dtypes = {[INPUT_INDICES] = SEGSUM_INT64, [INPUT_GATHER] = SEGSUM_INT32}};
    assert_int_equal(claim_index_dtype(&either, &bag), SEGSUM_INT32);
    assert_int_equal(claim_index_dtype(&plain, &bag), SEGSUM_INT64);
    bag.steps[0].row_count = INT32_MAX;
    assert_int_equal(claim_index_dtype(&either, &bag), SEGSUM_INT64);
    bag.steps[0].row_count = 9;
    bag.steps[0].gather_count = 2;
    assert_int_equal(claim_index_dtype(&either, &bag), SEGSUM_INT64);
}

TEST(an_alignment_is_a_power_of_two_up_to_256) {
    for (int64_t alignment = -2; alignment <= 1024; alignment++) {
        const bool is_sound =
            alignment >= 0 && alignment <= 256 && __builtin_popcountll(alignment) <= 1;
        assert_int_equal(read_as(2, (segsum_claim){1, 1, .alignment = alignment}) != NULL,
                         is_sound);
    }
    assert_non_null(strstr(message, "alignment 1024"));
}

TEST(a_width_multiple_leaves_some_width) {
    const int64_t refused[] = {INT64_MIN, -1, 9, INT64_MAX};
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        assert_null(read_as(3, (segsum_claim){1, 1, .max_width = 8, .width_multiple = refused[i]}));
    assert_null(read_as(3, (segsum_claim){1, 1, .width_multiple = SEGSUM_MAX_WIDTH_MULTIPLE + 1}));
    assert_non_null(strstr(message, "width_multiple 65537"));
}

TEST(a_width_is_rounded_up_unless_that_passes_the_limit) {
    read_as(3, (segsum_claim){SEGSUM_RAGGED, SEGSUM_INT32, .max_width = 7, .width_multiple = 3});
    const int64_t rounded[] = {[1] = 3, 3, 3, 6, 6, 6, 6, 8};
    for (plan_step step = {SEGSUM_RAGGED, 5, 1, 2}; step.width <= 8; step.width++) {
        assert_int_equal(claims_round_width(&list, SEGSUM_INT32, &step), rounded[step.width]);
        assert_int_equal(claims_find(&list, SEGSUM_INT32, &step) != NULL, step.width % 3 == 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_undefined_bit_is_refused_by_its_member_and_every_other_is_kept),
        cmocka_unit_test(what_lies_past_the_claim_of_a_plugin_s_abi_is_not_read),
        cmocka_unit_test(a_claim_takes_int32_indices_or_either_but_not_both),
        cmocka_unit_test(either_indices_gets_the_dtype_of_the_longer_list_while_the_counts_fit),
        cmocka_unit_test(an_alignment_is_a_power_of_two_up_to_256),
        cmocka_unit_test(a_width_multiple_leaves_some_width),
        cmocka_unit_test(a_width_is_rounded_up_unless_that_passes_the_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
