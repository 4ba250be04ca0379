/* The SDK's searches must find every point that a walk of the merge path passes. */
#include "base/list.h"
#include "base/random.h"
#include "tests/unit.h"

#include <segsum/sdk/merge_path.h>

enum { MOST_SEGMENTS = 12, LONGEST = 4, MOST_ROWS = MOST_SEGMENTS * LONGEST, TRIALS = 200 };

typedef struct {
    int64_t segment_count, row_count;
    int64_t splits[MOST_SEGMENTS + 1], ids[MOST_ROWS];
    int32_t splits32[MOST_SEGMENTS + 1], ids32[MOST_ROWS];
} segments;

static segments draw_segments(random_stream *random) {
    segments drawn = {.segment_count = random_below(random, MOST_SEGMENTS + 1)};
    for (int32_t segment = 0, row = 0; segment < drawn.segment_count; segment++) {
        for (int64_t left = random_below(random, LONGEST + 1); left > 0; left--, row++)
            drawn.ids[row] = drawn.ids32[row] = segment;
        drawn.row_count = drawn.splits[segment + 1] = drawn.splits32[segment + 1] = row;
    }
    return drawn;
}

static void assert_searches_find(const segments *drawn, segsum_cut at) {
    const int64_t count = drawn->segment_count, rows = drawn->row_count, step = at.segment + at.row;
    const segsum_cut found[] = {
        segsum_cut_splits(drawn->splits, count, rows, step),
        segsum_cut_ids(drawn->ids, count, rows, step),
        segsum_cut_either_splits((segsum_indices){drawn->splits32, true}, count, rows, step),
        segsum_cut_either_ids((segsum_indices){drawn->ids32, true}, count, rows, step),
    };
    for (size_t i = 0; i < COUNT_OF(found); i++) {
        assert_int_equal(found[i].segment, at.segment);
        assert_int_equal(found[i].row, at.row);
    }
}

TEST(splits_and_ids_of_either_dtype_are_cut_where_the_walk_is) {
    random_stream random = {1};
    for (int trial = 0; trial < TRIALS; trial++) {
        const segments drawn = draw_segments(&random);
        segsum_cut at = {0, 0};
        assert_searches_find(&drawn, at);
        while (at.segment < drawn.segment_count) {
            if (at.row < drawn.splits[at.segment + 1])
                at.row++;
            else
                at.segment++;
            assert_searches_find(&drawn, at);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(splits_and_ids_of_either_dtype_are_cut_where_the_walk_is),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
