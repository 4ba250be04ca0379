#include "tests/library/support.h"

enum { SEEDS = 1000, MAX_LENGTH = 6, MAX_ROW_LENGTH = 3, MAX_PARTS = 3 };

static segsum_context *context;

static segsum_tensor row_of(const segsum_ragged *ragged, int64_t index) {
    segsum_tensor row;
    assert_ok(segsum_ragged_row(ragged, index, &row, &error));
    return row;
}

/* `part` must be in `whole` from element `first` on. Gives the position after it. */
static int64_t assert_holds(segsum_tensor whole, int64_t first, segsum_tensor part) {
    assert_true(first + count_elements(&part) <= count_elements(&whole));
    for (int64_t i = 0; i < count_elements(&part); i++)
        assert_int_equal(get(&whole, first + i), get(&part, i));
    return first + count_elements(&part);
}

static void assert_same(segsum_tensor left, segsum_tensor right) {
    assert_int_equal(left.dtype, right.dtype);
    assert_int_equal(left.rank, right.rank);
    assert_memory_equal(left.shape, right.shape, (size_t)left.rank * sizeof(int64_t));
    assert_holds(left, 0, right);
}

static segsum_tensor random_kind(random_stream *random) {
    return (segsum_tensor){NULL,
                           1U << random_below(random, DTYPE_COUNT),
                           1 + (int32_t)random_below(random, 3),
                           {0, random_below(random, 4), 2}};
}

/* Makes it in all three ways, from strided inputs, and returns one of them. */
static segsum_ragged *random_ragged(random_stream *random, segsum_tensor values, int64_t length) {
    int64_t lengths[MAX_LENGTH], splits[MAX_LENGTH + 1] = {0}, ids[MAX_LENGTH * MAX_ROW_LENGTH];
    for (int64_t row = 0; row < length; splits[++row] = values.shape[0]) {
        lengths[row] = random_below(random, MAX_ROW_LENGTH + 1);
        for (int64_t i = 0; i < lengths[row]; i++)
            ids[values.shape[0]++] = row;
    }
    storage stores[4];
    fill_randomly(random, &values, &stores[0]);
    const segsum_tensor by_splits =
                            scatter_entries(random, SEGSUM_INT64, splits, length + 1, &stores[1]),
                        by_lengths =
                            scatter_entries(random, SEGSUM_INT64, lengths, length, &stores[2]),
                        by_ids =
                            scatter_entries(random, SEGSUM_INT64, ids, values.shape[0], &stores[3]);
    segsum_ragged *made[3];
    assert_ok(segsum_ragged_from_row_splits(&values, &by_splits, 0, &made[0], &error));
    assert_ok(segsum_ragged_from_row_lengths(&values, &by_lengths, 0, &made[1], &error));
    assert_ok(segsum_ragged_from_segment_ids(&values, &by_ids, &length, 0, &made[2], &error));
    const int64_t kept = random_below(random, 3);
    for (int way = 0; way < 3; way++) {
        assert_int_equal(segsum_ragged_length(made[way]), length);
        assert_same(segsum_ragged_values(made[way]), values);
        assert_same(segsum_ragged_row_splits(made[way]), by_splits);
        if (way != kept)
            segsum_ragged_free(made[way]);
    }
    for (size_t i = 0; i < COUNT_OF(stores); i++)
        free(stores[i].memory);
    return made[kept];
}

TEST(rows_cover_the_values_and_add_up_to_the_row_sum) {
    for (random_stream seed = {0}; seed.state < SEEDS; seed.state++) {
        random_stream random = seed;
        const int64_t length = random_below(&random, MAX_LENGTH + 1);
        segsum_ragged *ragged = random_ragged(&random, random_kind(&random), length);
        segsum_tensor sums = segsum_ragged_values(ragged);
        sums.shape[0] = length;
        sums.data = malloc(segsum_tensor_bytes(&sums));
        assert_ok(
            segsum_ragged_sum(context, ragged, sums.data, segsum_tensor_bytes(&sums), &error));

        int64_t covered = 0;
        for (int64_t index = 0; index < length; index++) {
            const segsum_tensor row = row_of(ragged, index);
            assert_same(row_of(ragged, index - length), row);
            covered = assert_holds(segsum_ragged_values(ragged), covered, row);
            const int64_t width = count_elements(&sums) / length;
            for (int64_t column = 0; column < width; column++) {
                int64_t sum = 0;
                for (int64_t i = 0; i < row.shape[0]; i++)
                    sum += get(&row, i * width + column);
                assert_int_equal(get(&sums, index * width + column), sum);
            }
        }
        const segsum_tensor values = segsum_ragged_values(ragged);
        assert_int_equal(covered, count_elements(&values));
        assert_refused(segsum_ragged_row(ragged, length, &sums, &error), SEGSUM_ROW_RANGE, "row");
        assert_refused(segsum_ragged_row(ragged, -length - 1, &sums, &error), SEGSUM_ROW_RANGE,
                       "-");
        free(sums.data);
        segsum_ragged_free(ragged);
    }
}

static void assert_appended(const segsum_ragged *joined, segsum_ragged **parts, size_t count) {
    int64_t index = 0;
    for (size_t i = 0; i < count; i++)
        for (int64_t row = 0; row < segsum_ragged_length(parts[i]); row++)
            assert_same(row_of(joined, index++), row_of(parts[i], row));
    assert_int_equal(segsum_ragged_length(joined), index);
}

static void assert_joined(const segsum_ragged *joined, segsum_ragged **parts, size_t count) {
    assert_int_equal(segsum_ragged_length(joined), segsum_ragged_length(parts[0]));
    for (int64_t row = 0; row < segsum_ragged_length(joined); row++) {
        int64_t position = 0, row_length = 0;
        for (size_t i = 0; i < count; i++) {
            position = assert_holds(row_of(joined, row), position, row_of(parts[i], row));
            row_length += row_of(parts[i], row).shape[0];
        }
        assert_int_equal(row_of(joined, row).shape[0], row_length);
    }
}

TEST(concat_keeps_every_row) {
    for (random_stream seed = {0}; seed.state < SEEDS; seed.state++) {
        random_stream random = seed;
        const int32_t axis = (int32_t)random_below(&random, 2);
        const size_t count = 1 + (size_t)random_below(&random, MAX_PARTS);
        const segsum_tensor kind = random_kind(&random);
        segsum_ragged *parts[MAX_PARTS], *joined;
        for (size_t i = 0; i < count; i++)
            parts[i] = random_ragged(&random, kind,
                                     axis == 1 && i > 0 ? segsum_ragged_length(parts[0])
                                                        : random_below(&random, MAX_LENGTH + 1));
        assert_ok(
            segsum_ragged_concat((const segsum_ragged **)parts, count, axis, &joined, &error));
        (axis == 0 ? assert_appended : assert_joined)(joined, parts, count);
        for (size_t i = 0; i < count; i++)
            segsum_ragged_free(parts[i]);
        segsum_ragged_free(joined);
    }
}

static segsum_ragged *make(segsum_tensor values, segsum_tensor row_splits, uint32_t flags) {
    segsum_ragged *made;
    assert_ok(segsum_ragged_from_row_splits(&values, &row_splits, flags, &made, &error));
    return made;
}

/* Frees the tensor. */
static void assert_reads(segsum_ragged *ragged, const char *expected) {
    char *text;
    assert_ok(segsum_ragged_to_string(ragged, &text, &error));
    assert_string_equal(text, expected);
    free(text);
    segsum_ragged_free(ragged);
}

TEST(text_is_nested_lists_that_read_back_exactly) {
    assert_reads(make(FLOATS(0.1F, 100, 16777215, -INFINITY, -NAN), INDICES(0, 3, 3, 5), 0),
                 "[[0.1, 100, 16777215], [], [-inf, nan]]");
    assert_reads(make(VECTOR(double, SEGSUM_FLOAT64, 0.1, 0.1 + 0.2), INDICES(0, 2), 0),
                 "[[0.1, 0.30000000000000004]]");
    assert_reads(make(FLOATS(0x1.5c87fap-84F, 0x1.5c87fcp-84F), INDICES(0, 2), 0),
                 "[[7.0385307e-26, 7.0385313e-26]]");
    assert_reads(make(VECTOR(uint16_t, SEGSUM_FLOAT16, 0x3e00, 0x7bff), INDICES(0, 2), 0),
                 "[[1.5, 65504]]");
    assert_reads(make(VECTOR(uint16_t, SEGSUM_BFLOAT16, 0x3fc0, 0xff80), INDICES(0, 2), 0),
                 "[[1.5, -inf]]");
    assert_reads(make(INDICES(INT64_MIN), INDICES(0, 1), 0), "[[-9223372036854775808]]");
    assert_reads(make((segsum_tensor){(int32_t[]){1, 2, 3, 4, 5, -6}, SEGSUM_INT32, 2, {3, 2}},
                      INDICES(0, 2, 3), 0),
                 "[[[1, 2], [3, 4]], [[5, -6]]]");
    assert_reads(make((segsum_tensor){NULL, SEGSUM_INT32, 1}, INDICES(0), SEGSUM_BORROW), "[]");
}

TEST(rows_are_reduced_under_the_convention_that_is_asked_for) {
    segsum_ragged *ragged = make(FLOATS(-1, -2, 3), INDICES(0, 2, 2, 3), 0);
    float results[3];
    const size_t size = sizeof results;
    assert_ok(segsum_ragged_reduce(context, ragged, SEGSUM_MAX, 0, results, size, &error));
    assert_floats(results, -1, -INFINITY, 3);
    assert_ok(segsum_ragged_reduce(context, ragged, SEGSUM_MEAN, SEGSUM_EMPTY_ZERO, results, size,
                                   &error));
    assert_floats(results, -1.5F, 0, 3);
    assert_refused(
        segsum_ragged_reduce(context, ragged, SEGSUM_MAX | SEGSUM_MIN, 0, results, size, &error),
        SEGSUM_BAD_ARGUMENT, "reduction must be one of");
    segsum_ragged_free(ragged);
}

TEST(a_clone_copies_the_values_and_shares_the_splits) {
    segsum_ragged *original = make(FLOATS(1, 2, 3), INDICES(0, 1, 3), 0), *clone;
    assert_ok(segsum_ragged_clone(original, &clone, &error));
    assert_ptr_equal(segsum_ragged_row_splits(clone).data, segsum_ragged_row_splits(original).data);
    *(float *)row_of(original, -1).data = 9;
    assert_reads(original, "[[1], [9, 3]]");
    assert_reads(clone, "[[1], [2, 3]]");
}

TEST(only_borrowing_keeps_the_callers_memory) {
    const segsum_tensor values = FLOATS(1, 2, 3), splits = INDICES(0, 1, 3);
    segsum_ragged *copied = make(values, splits, 0), *by_ids, *refused;
    segsum_ragged *borrowed = make(values, splits, SEGSUM_BORROW);
    assert_ok(segsum_ragged_from_segment_ids(&values, &INDICES(1, 1, 3), NULL, SEGSUM_BORROW,
                                             &by_ids, &error));
    assert_ptr_equal(segsum_ragged_row_splits(borrowed).data, splits.data);
    set(&values, 0, 7);
    assert_reads(copied, "[[1], [2, 3]]");
    assert_reads(borrowed, "[[7], [2, 3]]");
    assert_reads(by_ids, "[[], [7, 2], [], [3]]");

    const segsum_tensor sevens = {values.data, SEGSUM_FLOAT32, 1, {3}, &(int64_t){0}};
    assert_refused(segsum_ragged_from_row_splits(&sevens, &splits, SEGSUM_BORROW, &refused, &error),
                   SEGSUM_BAD_ARGUMENT, "borrowed values must be packed");
    assert_null(refused);
}

TEST(bad_splits_are_refused_at_once_or_when_they_are_met) {
    const segsum_tensor values = FLOATS(1, 2, 3);
    const struct {
        segsum_tensor splits;
        segsum_status status;
    } mistakes[] = {{INDICES(-1, 2, 3), SEGSUM_SPLITS_START},
                    {INDICES(0, 9, 3), SEGSUM_SPLITS_DECREASE},
                    {INDICES(0, 4), SEGSUM_SPLITS_END}};
    for (size_t i = 0; i < COUNT_OF(mistakes); i++) {
        const segsum_status status = mistakes[i].status;
        segsum_ragged *made, *trusted = make(values, mistakes[i].splits, SEGSUM_SKIP_VALIDATION);
        assert_int_equal(
            segsum_ragged_from_row_splits(&values, &mistakes[i].splits, 0, &made, NULL), status);
        char *text;
        assert_int_equal(segsum_ragged_to_string(trusted, &text, NULL), status);
        assert_int_equal(segsum_ragged_row(trusted, 0, &(segsum_tensor){0}, NULL), status);
        assert_int_equal(segsum_ragged_sum(context, trusted, (float[2]){0}, 8, NULL), status);
        assert_int_equal(
            segsum_ragged_concat((const segsum_ragged *[]){trusted}, 1, 0, &made, NULL), status);
        segsum_ragged_free(trusted);
    }
}

TEST(constructors_name_what_is_wrong) {
    const segsum_tensor values = FLOATS(1, 2, 3),
                        square = {(int64_t[1]){0}, SEGSUM_INT64, 2, {1, 1}};
    const segsum_tensor none = {NULL, SEGSUM_INT64, 1};
    segsum_ragged *made;
#define FROM(way, ...) segsum_ragged_from_##way(&values, __VA_ARGS__, &made, &error)
    assert_refused(FROM(row_splits, &values, SEGSUM_SKIP_VALIDATION), SEGSUM_BAD_DTYPE, "int64");
    assert_refused(FROM(row_splits, &square, SEGSUM_SKIP_VALIDATION), SEGSUM_BAD_RANK, "rank 2");
    assert_refused(FROM(row_splits, &none, SEGSUM_SKIP_VALIDATION), SEGSUM_EMPTY_INPUT, "empty");
    assert_refused(FROM(row_splits, &INDICES(0, 3), 4), SEGSUM_BAD_ARGUMENT, "flags 0x4");
    assert_refused(FROM(row_lengths, NULL, 0), SEGSUM_BAD_ARGUMENT, "row_lengths is NULL");
    assert_refused(FROM(row_lengths, &INDICES(1, -1, 3), 0), SEGSUM_BAD_ARGUMENT,
                   "[1] is negative");
    assert_refused(FROM(row_lengths, &INDICES(1, 1), 0), SEGSUM_LENGTH_MISMATCH, "adds up to 2");
    assert_refused(FROM(row_lengths, &INDICES(INT64_MAX, INT64_MAX, 5), 0), SEGSUM_LENGTH_MISMATCH,
                   "only 3 rows left");
    assert_refused(FROM(segment_ids, &INDICES(0, 2, 1), NULL, 0), SEGSUM_ID_DECREASE, "[2] is 1");
    assert_refused(FROM(segment_ids, &INDICES(0, 0, 2), &(int64_t){2}, 0), SEGSUM_ID_RANGE, "[2]");
    assert_refused(FROM(segment_ids, &INDICES(0, 0, INT64_MAX), NULL, 0), SEGSUM_TOO_LARGE, "size");
    assert_null(made);
}

TEST(concat_names_the_part_that_does_not_fit) {
    segsum_ragged *first = make(FLOATS(1, 2), INDICES(0, 2), 0), *joined;
    segsum_ragged *others[] = {
        make(INDICES(1), INDICES(0, 1), 0),
        make((segsum_tensor){(float[2]){0}, SEGSUM_FLOAT32, 2, {1, 2}}, INDICES(0, 1), 0),
        make(FLOATS(1), INDICES(0, 0, 1), 0),
        NULL,
    };
#define CONCAT(other, axis)                                                                        \
    segsum_ragged_concat((const segsum_ragged *[]){first, other}, 2, axis, &joined, &error)
    assert_refused(CONCAT(others[0], 0), SEGSUM_BAD_DTYPE, "part 1 is int64");
    assert_refused(CONCAT(others[1], 0), SEGSUM_LENGTH_MISMATCH, "inner shape [2]");
    assert_refused(CONCAT(others[2], 1), SEGSUM_LENGTH_MISMATCH, "part 1 has 2 rows");
    assert_refused(CONCAT(NULL, 0), SEGSUM_BAD_ARGUMENT, "part 1 is NULL");
    assert_refused(CONCAT(first, 2), SEGSUM_BAD_AXIS, "not 2");
    assert_int_equal(segsum_ragged_concat(NULL, 0, 0, &joined, NULL), SEGSUM_EMPTY_INPUT);
    for (segsum_ragged **other = others; *other; other++)
        segsum_ragged_free(*other);
    segsum_ragged_free(first);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_cover_the_values_and_add_up_to_the_row_sum),
        cmocka_unit_test(concat_keeps_every_row),
        cmocka_unit_test(text_is_nested_lists_that_read_back_exactly),
        cmocka_unit_test(rows_are_reduced_under_the_convention_that_is_asked_for),
        cmocka_unit_test(a_clone_copies_the_values_and_shares_the_splits),
        cmocka_unit_test(only_borrowing_keeps_the_callers_memory),
        cmocka_unit_test(bad_splits_are_refused_at_once_or_when_they_are_met),
        cmocka_unit_test(constructors_name_what_is_wrong),
        cmocka_unit_test(concat_names_the_part_that_does_not_fit),
    };
    context = open_context("serial");
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    segsum_close(context);
    return failures;
}
