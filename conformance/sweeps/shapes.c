/* The sweeps through widths, lengths and numbers of segments. */
#include "conformance/sweeps/catalogue.h"

#include <inttypes.h>
#include <sys/param.h>

static void add_width(catalogue *all, int64_t width) {
    static const char *const tags[] = {"sweep-width", NULL};
    enum { ELEMENTS = 10000, LEAST_ROWS = 9 };
    const int64_t rows = MIN(MAX(ELEMENTS / width, LEAST_ROWS), SOME);
    const uint32_t new_indices = width <= 1024 ? CALL_WITH_NEW_INDICES : 0;
    add_sweep_case(all,
                   (sweep_case){.tags = tags,
                                .sizes = sized(all, rows, width, rows < 40 ? 4 : 9),
                                LAYOUT_ONE_LONG,
                                .runs = in_four_dtypes,
                                .rules = {CALL_UNALIGNED | CALL_WITH_NEW_VALUES | new_indices}},
                   "%" PRId64, width);
}

/* Models use 4, 5, 6 or 7 times a power of two, or a round number. Kernels have a path for each of
 * the commonest, which must not take its neighbours. */
static void add_widths(catalogue *all) {
    static const int64_t round_numbers[] = {50, 100, 200, 300, 500, 1000, 12288, 16384};
    enum { EVERY_WIDTH_BELOW = 20 };
    for (int64_t width = 2; width < EVERY_WIDTH_BELOW; width++)
        add_width(all, width);
    for (int64_t power = 4; power <= 2048; power *= 2)
        for (int64_t factor = 4; factor <= 7; factor++) {
            const int64_t width = factor * power, reach = factor % 2 == 0 && width <= 4096;
            for (int64_t near = width - reach; near <= width + reach; near++)
                if (near >= EVERY_WIDTH_BELOW && near <= 8192)
                    add_width(all, near);
        }
    for (size_t i = 0; i < COUNT_OF(round_numbers); i++)
        add_width(all, round_numbers[i]);
}

/* Every length of a segment up to a few hundred. An axis sum has only one length a call. */
static void add_lengths(catalogue *all) {
    static const char *const tags[] = {"sweep-length", NULL};
    static const int64_t widths[] = {1, 2, 3, 4, 16};
    sweep_case sweep = {.tags = tags,
                        .layout = LAYOUT_STAIRCASE,
                        .runs = in_six_dtypes,
                        .rules = {CALL_WITH_NEW_VALUES | CALL_WITH_NEW_INDICES}};
    for (size_t i = 0; i < COUNT_OF(widths) && all->kernel != SEGSUM_AXIS; i++) {
        const int64_t count = widths[i] == 1 ? 2 * SOME : SOME / 2;
        sweep.sizes = sized(all, count * (count - 1) / 2, widths[i], count);
        add_sweep_case(all, sweep, "width-%" PRId64, widths[i]);
    }
    for (int64_t length = 2; length <= 4096 && all->kernel == SEGSUM_AXIS;
         length += length < 40 ? 1 : length / 7) {
        sweep.sizes = sized(all, 11 * length, 1, 11);
        sweep.runs = in_four_dtypes;
        add_sweep_case(all, sweep, "%" PRId64, length);
        sweep.sizes = sized(all, 3 * length, 12, 3);
        sweep.runs = twice;
        add_sweep_case(all, sweep, "%" PRId64 "-wide", length);
    }
}

/* Kernels choose their method by the number of segments, their length and the width together. */
static void add_mixtures(catalogue *all) {
    static const char *const tags[] = {"sweep-mixed", NULL};
    static const struct {
        int64_t segments, length, width;
        sweep_layout layout;
    } shapes[] = {
        {17, 65837, 1, LAYOUT_EVEN},
        {1100, 1100, 1, LAYOUT_EVEN},
        {10007, 20, 1, LAYOUT_ONE_LONG},
        {70001, 4, 1, LAYOUT_ONE_LONG},
        {2, 33001, 8},
        {67, 1100, 8},
        {1100, 67, 8},
        {10007, 12, 4, LAYOUT_ONE_LONG},
        {2, 4201, 72, LAYOUT_EVEN},
        {13, 601, 72},
        {131, 67, 72},
        {1100, 7, 72, LAYOUT_ONE_LONG},
        {2, 601, 520},
        {13, 67, 520},
        {131, 7, 520, LAYOUT_ONE_LONG},
    };
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        const plan_step sizes =
            sized(all, shapes[i].segments * shapes[i].length, shapes[i].width, shapes[i].segments);
        add_sweep_case(all,
                       (sweep_case){.tags = tags,
                                    .sizes = sizes,
                                    shapes[i].layout,
                                    .runs = twice,
                                    .rules = {CALL_WITH_NEW_VALUES}},
                       "%" PRId64 "x%" PRId64 "-in-%" PRId64, sizes.row_count, sizes.width,
                       sizes.segment_count);
    }
}

/* Sizes that leave no tail, and no spare bit in an id. */
static void add_powers_of_two(catalogue *all) {
    static const char *const tags[] = {"sweep-power", NULL};
    for (int64_t segments = 2; segments <= 1 << 16; segments *= 2) {
        sweep_case sweep = {
            .tags = tags,
            .sizes = sized(all, MAX(2 * segments, 8192), 1, segments),
            LAYOUT_EVEN,
            .runs = twice,
            .rules = {CALL_WITH_NEW_VALUES | CALL_WITH_NEW_INDICES | CALL_WITH_BAD_INDEX}};
        add_sweep_case(all, sweep, "%" PRId64 "-even", segments);
        sweep.layout = LAYOUT_LONG_ENDS;
        if (all->kernel != SEGSUM_AXIS)
            add_sweep_case(all, sweep, "%" PRId64 "-long-ends", segments);
    }
}

void add_shape_sweeps(catalogue *all) {
    add_widths(all);
    add_lengths(all);
    add_mixtures(all);
    add_powers_of_two(all);
}
