/* What the sweeps' rules promise, and that a case is built as its numbers say. */
#include "base/random.h"
#include "conformance/sweeps/catalogue.h"
#include "core/request.h"
#include "tests/unit.h"

#include <string.h>
#include <sys/param.h>

enum { PAST_GRID = 65535 * 32 };

static sweep_case *sweeps;
static size_t count;

static int list(void **state) {
    (void)state;
    sweeps = sweeps_list(false, &count);
    return 0;
}

static int unlist(void **state) {
    (void)state;
    free(sweeps);
    return 0;
}

static int compare_names(const void *first, const void *second) {
    return strcmp(((const sweep_case *)first)->name.text, ((const sweep_case *)second)->name.text);
}

TEST(the_smallest_come_first_and_no_two_have_one_name) {
    for (size_t i = 1; i < count; i++)
        assert_true(sweep_bytes(&sweeps[i - 1], SEGSUM_FLOAT64) <=
                    sweep_bytes(&sweeps[i], SEGSUM_FLOAT64));
    size_t large_count;
    sweep_case *large = sweeps_list(true, &large_count);
    assert_true(large_count > count);
    qsort(large, large_count, sizeof *large, compare_names);
    for (size_t i = 1; i < large_count; i++)
        assert_string_not_equal(large[i - 1].name.text, large[i].name.text);
    free(large);
}

TEST(every_kernel_gets_the_common_widths_in_every_dtype) {
    static const int64_t widths[] = {3,   32,  63,  64,  65,   100,  128,  255,  256,  257,
                                     300, 384, 512, 768, 1023, 1024, 1025, 1280, 4096, 5120};
    for (size_t w = 0; w < COUNT_OF(widths); w++) {
        segsum_kernel kernels = 0;
        for (const sweep_case *sweep = sweeps; sweep < sweeps + count; sweep++)
            if (sweep->sizes.width == widths[w] && sweep->values == VALUES_FULL &&
                sweep->flavours == flavours_of_kernel(sweep->sizes.kernel) &&
                (sweep->runs == in_four_dtypes || sweep->sizes.kernel == SEGSUM_BAG))
                kernels |= sweep->sizes.kernel;
        assert_int_equal(kernels, ALL_KERNELS);
    }
}

TEST(the_runs_of_a_case_share_out_its_flavours) {
    for (const sweep_case *sweep = sweeps; sweep < sweeps + count; sweep++) {
        flavour_set covered = 0;
        for (const flavour_set *run = sweep->runs; *run; run++) {
            assert_int_equal(covered & *run, 0);
            covered |= *run;
        }
        assert_int_equal(covered, ALL_FLAVOURS);
    }
}

TEST(a_plugin_that_claims_everything_meets_each_other_flavour_of_each_kernel_often) {
    int tally[ALL_KERNELS][ALL_REDUCTIONS][ALL_DTYPES] = {0};
    for (const sweep_case *sweep = sweeps; sweep < sweeps + count; sweep++)
        for (const flavour_set *run = sweep->runs; *run; run++)
            if ((*run & sweep->flavours) && !(*run & PLAIN_SUMS)) {
                const flavour drawn = flavour_draw(*run & sweep->flavours, sweep->chance);
                tally[sweep->sizes.kernel][drawn.reduction][drawn.dtype]++;
            }
    for (segsum_kernel kernel = 1; kernel & ALL_KERNELS; kernel <<= 1)
        for (flavour each = {1}; each.reduction & ALL_REDUCTIONS; each.reduction <<= 1)
            for (each.dtype = 1; each.dtype & ALL_DTYPES; each.dtype <<= 1)
                if (FLAVOURS(each.reduction, each.dtype) & flavours_of_kernel(kernel) & ~PLAIN_SUMS)
                    assert_in_range(tally[kernel][each.reduction][each.dtype], 5, count);
}

TEST(every_extent_of_every_kernel_passes_the_grid_limit_with_valid_indices) {
    segsum_kernel rows = 0, length = 0, segments = 0, width = 0, output = 0;
    for (const sweep_case *sweep = sweeps; sweep < sweeps + count; sweep++) {
        const plan_step *sizes = &sweep->sizes;
        const segsum_kernel kernel = sweep->flaw || sweep->fit == FIT_ALWAYS ? 0 : sizes->kernel;
        rows |= sizes->row_count > PAST_GRID && sizes->segment_count > 1 ? kernel : 0;
        length |= sizes->row_count / sizes->segment_count > PAST_GRID ? kernel : 0;
        segments |= sizes->segment_count > PAST_GRID ? kernel : 0;
        width |= sizes->width > PAST_GRID ? kernel : 0;
        output |= sizes->segment_count * sizes->width > PAST_GRID && sizes->width < 65535 &&
                          sizes->segment_count < 65535
                      ? kernel
                      : 0;
    }
    assert_int_equal(rows & length & segments & width & output, ALL_KERNELS);
}

static void assert_is_built_as_it_says(const sweep_case *sweep) {
    sum_problem problem;
    segsum_error error;
    call_plan plan;
    sweep_build(sweep, SEGSUM_FLOAT32, &problem);
    const segsum_request request = problem_request(&problem);
    assert_int_equal(plan_make(&request, &plan, &error), SEGSUM_OK);
    const plan_step *made = plan.steps, *said = &sweep->sizes;
    const bool is_valid = request_scan_indices(&request, &error) == SEGSUM_OK;
    if (plan.step_count != 1 || made->kernel != said->kernel ||
        made->row_count != said->row_count || made->width != said->width ||
        made->segment_count != said->segment_count || made->gather_count != said->gather_count ||
        is_valid != !sweep->flaw || (sweep->flaw && error.position < sweep->flaw_position))
        fail_msg("%s", sweep->name.text);
    problem_free(&problem);
}

TEST(a_case_is_built_as_its_numbers_say) {
    for (const sweep_case *sweep = sweeps; sweep < sweeps + count; sweep++)
        if (sweep->flaw || sweep_bytes(sweep, SEGSUM_FLOAT32) < 4 << 20)
            assert_is_built_as_it_says(sweep);
}

TEST(so_is_a_case_that_is_halved) {
    for (const sweep_case *sweep = sweeps; sweep < sweeps + count; sweep++)
        for (int times = 6; times <= 12; times += 6) {
            const sweep_case smaller = sweep_halved(sweep, times);
            assert_true(sweep_bytes(&smaller, SEGSUM_INT32) <= sweep_bytes(sweep, SEGSUM_INT32));
            assert_is_built_as_it_says(&smaller);
        }
}

TEST(a_special_mix_has_what_the_claim_allows_and_no_more) {
    const uint32_t needs[] = {SEGSUM_NEEDS_NO_NAN, SEGSUM_NEEDS_NON_NEGATIVE_IDS};
    int tried = 0;
    for (const sweep_case *sweep = sweeps; sweep < sweeps + count; sweep++) {
        if (sweep->values != VALUES_SPECIAL_MIX || sweep->sizes.kernel != SEGSUM_UNSORTED)
            continue;
        for (size_t i = 0; i < COUNT_OF(needs); i++, tried++) {
            const claim_list claims = {
                1,
                {{SEGSUM_UNSORTED, SEGSUM_FLOAT32, .flags = needs[i], .max_elements = 20000,
                  .reductions = SEGSUM_MAX, .empties = ALL_EMPTIES}}};
            sweep_case fitted = *sweep;
            sum_problem problem;
            char message[MESSAGE_SIZE];
            fitted.sizes.reduction = SEGSUM_MAX;
            assert_true(sweep_fit_to(&fitted, &claims, SEGSUM_FLOAT32));
            sweep_build(&fitted, SEGSUM_FLOAT32, &problem);
            const segsum_request request = problem_request(&problem);
            assert_int_equal(request.empty, sweep->sizes.empty);
            assert_int_equal(claims_admit(claims.rows, &request, message), SEGSUM_OK);
            assert_int_equal(claims_admit(&(segsum_claim){.flags = needs[!i]}, &request, message),
                             SEGSUM_UNSUPPORTED);
            problem_free(&problem);
        }
    }
    assert_true(tried > 0);
}

TEST(a_case_that_is_cut_to_a_claim_is_within_it) {
    random_stream random = {1};
    for (int i = 0; i < 40; i++) {
        const claim_list claims = {
            1,
            {{ALL_KERNELS, SEGSUM_FLOAT32, .max_width = random_below(&random, 40),
              .max_elements = 2 + random_below(&random, i % 2 ? 20 : 5000)}}};
        for (const sweep_case *sweep = sweeps; sweep < sweeps + count; sweep++) {
            sweep_case fitted = *sweep;
            if (sweep->fit == FIT_NEVER)
                continue;
            assert_true(sweep_fit_to(&fitted, &claims, SEGSUM_FLOAT32));
            assert_non_null(claims_find(&claims, SEGSUM_FLOAT32, &fitted.sizes));
            assert_is_built_as_it_says(&fitted);
        }
    }
}

TEST(a_width_multiple_loses_no_case_and_no_size) {
    static const int64_t multiples[] = {2, 3, 4, 64, 600};
    for (size_t i = 0; i < COUNT_OF(multiples); i++) {
        const claim_list claims = {1,
                                   {{ALL_KERNELS, SEGSUM_FLOAT32, .width_multiple = multiples[i]}}};
        for (const sweep_case *sweep = sweeps; sweep < sweeps + count; sweep++) {
            sweep_case fitted = *sweep;
            if (!sweep_fit_to(&fitted, &claims, SEGSUM_FLOAT32))
                continue;
            const plan_step *before = &sweep->sizes, *now = &fitted.sizes;
            const sweep_case halved = sweep_halved(&fitted, 3);
            assert_non_null(claims_find(&claims, SEGSUM_FLOAT32, now));
            assert_non_null(claims_find(&claims, SEGSUM_FLOAT32, &halved.sizes));
            if (!sweep->is_hollow &&
                MAX(before->row_count, before->segment_count) * now->width <= 1 << 25)
                assert_true(now->row_count == before->row_count &&
                            now->segment_count == before->segment_count);
            assert_true(now->row_count * now->width >= before->row_count * before->width / 4 * 3);
        }
    }
}

TEST(a_claims_limits_are_met_exactly_and_only_if_it_has_any) {
    const claim_list limited = {1,
                                {{ALL_KERNELS, SEGSUM_FLOAT32, .max_width = 77,
                                  .max_elements = 9001}}},
                     unlimited = {1, {{ALL_KERNELS, SEGSUM_FLOAT32}}};
    segsum_kernel widest = 0, longest = 0;
    for (const sweep_case *sweep = sweeps; sweep < sweeps + count; sweep++) {
        sweep_case fitted = *sweep;
        assert_int_equal(sweep_fit_to(&fitted, &unlimited, SEGSUM_FLOAT32),
                         sweep->fit != FIT_ALWAYS);
        sweep_fit_to(&fitted, &limited, SEGSUM_FLOAT32);
        widest |= fitted.sizes.width == 77 ? fitted.sizes.kernel : 0;
        longest |= fitted.sizes.row_count == 9001 ? fitted.sizes.kernel : 0;
    }
    assert_int_equal(widest & longest, ALL_KERNELS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_smallest_come_first_and_no_two_have_one_name),
        cmocka_unit_test(every_kernel_gets_the_common_widths_in_every_dtype),
        cmocka_unit_test(the_runs_of_a_case_share_out_its_flavours),
        cmocka_unit_test(
            a_plugin_that_claims_everything_meets_each_other_flavour_of_each_kernel_often),
        cmocka_unit_test(every_extent_of_every_kernel_passes_the_grid_limit_with_valid_indices),
        cmocka_unit_test(a_case_is_built_as_its_numbers_say),
        cmocka_unit_test(so_is_a_case_that_is_halved),
        cmocka_unit_test(a_special_mix_has_what_the_claim_allows_and_no_more),
        cmocka_unit_test(a_case_that_is_cut_to_a_claim_is_within_it),
        cmocka_unit_test(a_width_multiple_loses_no_case_and_no_size),
        cmocka_unit_test(a_claims_limits_are_met_exactly_and_only_if_it_has_any),
    };
    return cmocka_run_group_tests(tests, list, unlist);
}
