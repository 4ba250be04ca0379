/* cuda-sim against serial, on what only this implementation finds hard: sizes at the edges of its
 * tiles, strips and pieces, every alignment, both widths of indices, and a bad index anywhere among
 * many tiles. */
#include "base/random.h"
#include "rig.h"

#include <segsum/sdk/half.h>
#include <stdlib.h>

#ifndef TRIALS
#define TRIALS 100
#endif
#define PICK(list) (list)[random_below(&stream, sizeof(list) / sizeof *(list))]

enum { MAX_ELEMENTS = 1 << 20, USUAL_ELEMENTS = 24000 };

static random_stream stream = {1};
static plugin_device serial, cuda;
static int64_t values[MAX_ELEMENTS], indices[MAX_ELEMENTS];
static int64_t gather[MAX_ELEMENTS], weights[MAX_ELEMENTS];
static int64_t expected[MAX_ELEMENTS], actual[MAX_ELEMENTS];

static const int64_t widths[] = {1, 1, 1, 1, 1, 2, 3, 4, 5, 6, 8, 11, 16, 17, 32, 33, 65, 128, 264};
static const int64_t lengths[] = {0, 1, 2, 3, 4, 6, 11, 16, 22, 23, 24, 64, 129, 143, 2815, 5888};

/* Integers, so that every order of additions gives the same bits. */
static void fill(void *elements, int64_t count, segsum_dtype dtype, int64_t largest) {
    for (int64_t i = 0; i < count; i++) {
        const int64_t value = random_below(&stream, 2 * largest) - largest + 1;
        if (dtype == SEGSUM_INT32)
            ((int32_t *)elements)[i] = (int32_t)value;
        else if (dtype == SEGSUM_INT64)
            ((int64_t *)elements)[i] = value;
        else if (dtype == SEGSUM_FLOAT32)
            ((float *)elements)[i] = (float)value;
        else if (dtype == SEGSUM_FLOAT64)
            ((double *)elements)[i] = (double)value;
        else if (dtype == SEGSUM_FLOAT16)
            ((segsum_float16 *)elements)[i] = segsum_narrow_float16((float)value);
        else
            ((segsum_bfloat16 *)elements)[i] = segsum_narrow_bfloat16((float)value);
    }
}

/* The extreme of a few small numbers would be in every part of a segment. */
static void fill_values(const segsum_call *call) {
    fill(values, call->row_count * call->width, call->dtype,
         segsum_takes_extreme(call) ? 60000 : 4);
}

static uint32_t pick_bit(uint32_t mask) {
    for (;;) {
        const uint32_t bit = mask & 1U << random_below(&stream, 8);
        if (bit)
            return bit;
    }
}

static void pick_reduction(segsum_call *call) {
    const segsum_claim *claim = &cuda.plugin.claims[0];
    const bool is_bag = call->kernel == SEGSUM_BAG;
    const segsum_dtype integers = SEGSUM_INT32 | SEGSUM_INT64;
    call->reduction = pick_bit(claim->reductions & ~(is_bag ? SEGSUM_MIN : 0));
    call->dtype =
        pick_bit(claim->dtypes & ~(is_bag || call->reduction == SEGSUM_MEAN ? integers : 0));
    /* An empty mean is not made NaN here, since two NaNs need not have the same bits. */
    call->empty =
        segsum_takes_extreme(call) && !is_bag ? pick_bit(claim->empties) : SEGSUM_EMPTY_ZERO;
}

/* Runs of segments, each run of one length, until rows and segments make about `steps`. */
static void lay_out_segments(segsum_call *call, int64_t steps) {
    int64_t length = call->segment_length;
    indices[0] = 0;
    for (int64_t run = 0; call->row_count + call->segment_count < steps; run--) {
        if (run <= 0 && call->kernel != SEGSUM_AXIS) {
            length = PICK(lengths) % steps + (call->kernel == SEGSUM_SORTED_NO_GAPS);
            run = 1 + random_below(&stream, 1 + steps / 2 / (length + 1));
        }
        if (call->kernel & (SEGSUM_RAGGED | SEGSUM_BAG))
            indices[call->segment_count + 1] = call->row_count + length;
        else
            for (int64_t row = 0; row < length; row++)
                indices[call->row_count + row] = call->segment_count;
        call->row_count += length;
        call->segment_count++;
    }
}

/* Half of the time, runs of one id make it hot for a while. */
static void scatter_ids(const segsum_call *call) {
    const bool has_hot_ids = random_below(&stream, 2);
    int64_t hot = 0;
    for (int64_t row = 0; row < call->row_count; row++) {
        const int64_t id = random_below(&stream, call->segment_count + 1) - 1;
        if (random_below(&stream, 1 + call->row_count / 3) == 0)
            hot = id;
        indices[row] = has_hot_ids && random_below(&stream, 3) ? hot : id;
    }
}

static void gather_rows(trial *given) {
    segsum_call *call = &given->call;
    call->gather_count = call->row_count;
    call->row_count = 1 + random_below(&stream, 50);
    for (int64_t i = 0; i < call->gather_count; i++)
        gather[i] = random_below(&stream, call->row_count);
    if (call->reduction == SEGSUM_SUM && random_below(&stream, 2)) {
        fill(weights, call->gather_count, call->dtype, 3);
        given->weights = weights;
    }
}

static trial random_trial(segsum_kernel kernel) {
    trial given = {{.kernel = kernel, .width = PICK(widths)}, values, indices, .gather = gather};
    segsum_call *call = &given.call;
    given.shift = random_below(&stream, 2) * random_below(&stream, 8);
    given.repeats = (int)random_below(&stream, 3); /* in order, in reverse, and shuffled */
    call->index_dtype = pick_bit(SEGSUM_INT32 | SEGSUM_INT64);
    pick_reduction(call);
    if (kernel == SEGSUM_AXIS)
        call->segment_length = PICK(lengths) % (MAX_ELEMENTS / 8 / call->width);
    lay_out_segments(call, 1 + random_below(&stream, USUAL_ELEMENTS / call->width));
    if (kernel == SEGSUM_UNSORTED)
        scatter_ids(call);
    if (kernel == SEGSUM_BAG)
        gather_rows(&given);
    fill_values(call);
    return given;
}

static segsum_status compare(const trial *given) {
    const segsum_call *call = &given->call;
    const size_t bytes = call->segment_count * call->width * segsum_element_size(call->dtype);
    trial with_int64 = *given;
    with_int64.call.index_dtype = SEGSUM_INT64;
    const segsum_status status = run_trial(&serial, &with_int64, expected);
    if (run_trial(&cuda, given, actual) != status ||
        (status == SEGSUM_OK && memcmp(actual, expected, bytes) != 0))
        fail_msg(
            "dtype %u, indices %u, reduction %u, %ld rows, width %ld, %ld segments, shift %zu: %s",
            call->dtype, call->index_dtype, call->reduction, call->row_count, call->width,
            call->segment_count, given->shift, message);
    return status;
}

static void compare_many(segsum_kernel kernel) {
    for (int i = 0; i < TRIALS; i++) {
        const trial given = random_trial(kernel);
        assert_int_equal(compare(&given), SEGSUM_OK);
    }
}

TEST(ragged_matches_serial) {
    compare_many(SEGSUM_RAGGED);
}

TEST(sorted_matches_serial) {
    compare_many(SEGSUM_SORTED);
    compare_many(SEGSUM_SORTED_NO_GAPS);
}

TEST(unsorted_matches_serial) {
    compare_many(SEGSUM_UNSORTED);
}

TEST(axis_matches_serial) {
    compare_many(SEGSUM_AXIS);
}

TEST(bag_matches_serial) {
    compare_many(SEGSUM_BAG);
}

/* Over 512 tiles of 88 steps, which take a launch to find their cuts and two to join them; and
 * three passes of axis. A mean shows that the counts are carried too. */
TEST(long_segments_cross_every_level) {
    enum { ROWS = 46000 };
    const int64_t splits[] = {0, 7, 9000, 9000, 9100, 36000, ROWS - 1, ROWS};
    const segsum_call calls[] = {
        {.kernel = SEGSUM_RAGGED, .row_count = ROWS, .segment_count = 7},
        {.kernel = SEGSUM_AXIS, .row_count = 17000, .segment_count = 1, .segment_length = 17000},
    };
    for (size_t i = 0; i < 2; i++) {
        trial given = {calls[i], values, splits};
        given.call.dtype = SEGSUM_FLOAT64, given.call.width = 17;
        given.call.reduction = SEGSUM_MEAN, given.call.empty = SEGSUM_EMPTY_ZERO;
        fill_values(&given.call);
        assert_int_equal(compare(&given), SEGSUM_OK);
    }
}

TEST(a_bad_index_is_found_anywhere) {
    const segsum_kernel kernels[] = {SEGSUM_RAGGED, SEGSUM_SORTED, SEGSUM_SORTED_NO_GAPS,
                                     SEGSUM_UNSORTED, SEGSUM_BAG};
    int invalid_counts[2] = {0}; /* with int64 indices, and with int32 */
    for (int i = 0; i < 3 * TRIALS; i++) {
        const trial given = random_trial(kernels[i % 5]);
        const bool spoils_gather = given.call.gather_count > 0 && random_below(&stream, 2);
        int64_t *spoilt = spoils_gather ? gather : indices;
        const int64_t count = spoils_gather ? given.call.gather_count : index_count(&given.call);
        const int64_t places[] = {0, count ? count - 1 : 0, random_below(&stream, count)};
        const int64_t first = PICK(places), old = spoilt[first];
        const bool is_int32 = given.call.index_dtype == SEGSUM_INT32;
        const int64_t wrong[] = {old - 1,
                                 old + 1,
                                 old + 2,
                                 0,
                                 -1,
                                 is_int32 ? INT32_MIN : INT64_MIN,
                                 is_int32 ? INT32_MAX : INT64_MAX,
                                 old + 500,
                                 old + (is_int32 ? 1LL << 16 : 1LL << 32),
                                 spoils_gather ? given.call.row_count : given.call.segment_count};
        const int64_t index = PICK(wrong), spans[] = {1, 1, count / 3 + 1};
        for (int64_t at = first, end = first + PICK(spans); at < end; at++)
            spoilt[at] = index;
        invalid_counts[is_int32] += compare(&given) == SEGSUM_INVALID_INDEX;
    }
    assert_true(2 * (invalid_counts[0] + invalid_counts[1]) > 3 * TRIALS);
    assert_true(2 * invalid_counts[0] > TRIALS && 2 * invalid_counts[1] > TRIALS);
}

static int open_both(void **state) {
    (void)state;
    return try_to_open(&serial, BUILD_FOLDER "/lib/segsum/serial.so", NULL, NULL) ||
           try_to_open(&cuda, BUILD_FOLDER "/lib/segsum/cuda-sim.so", NULL, NULL);
}

static int close_both(void **state) {
    (void)state;
    device_close(&serial);
    device_close(&cuda);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ragged_matches_serial),
        cmocka_unit_test(sorted_matches_serial),
        cmocka_unit_test(unsorted_matches_serial),
        cmocka_unit_test(axis_matches_serial),
        cmocka_unit_test(bag_matches_serial),
        cmocka_unit_test(long_segments_cross_every_level),
        cmocka_unit_test(a_bad_index_is_found_anywhere),
    };
    return cmocka_run_group_tests(tests, open_both, close_both);
}
