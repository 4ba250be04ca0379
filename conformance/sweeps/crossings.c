/* Every feature of a call, crossed with every kind of shape that kernels keep a path for. A special
 * mix holds the features that can share a call. Alignments take a call each, and conventions a
 * case. */
#include "conformance/sweeps/catalogue.h"

#include <inttypes.h>
#include <sys/param.h>

static void add_crossing(catalogue *all, plan_step sizes, sweep_layout layout,
                         const flavour_set *runs) {
    static const char *const tags[] = {"sweep-crossed", NULL};
    sweep_case sweep = {.tags = tags,
                        .sizes = sizes,
                        layout,
                        VALUES_SPECIAL_MIX,
                        .fit = FIT_IF_NEEDED,
                        .runs = runs,
                        .rules = {NO_FURTHER_CALL, .unaligns_each = true}};
    char shape[64];
    snprintf(shape, sizeof shape, "%" PRId64 "x%" PRId64 "-in-%" PRId64, sizes.row_count,
             sizes.width, sizes.segment_count);
    add_sweep_case(all, sweep, "%s", shape);

    /* That ran under the claim's first convention, which is `identity` if it has that. The others
     * matter to the kernels that can have empty segments among full ones. */
    if (!(all->kernel & (SEGSUM_RAGGED | SEGSUM_SORTED | SEGSUM_UNSORTED)))
        return;
    sweep.rules.unaligns_each = false;
    sweep.flavours = FLAVOURS(ALL_REDUCTIONS & ~SEGSUM_SUM, ALL_DTYPES);
    sweep.runs = runs == in_each_flavour ? thrice : once;
    for (sweep.sizes.empty = SEGSUM_EMPTY_FINITE; sweep.sizes.empty & ALL_EMPTIES;
         sweep.sizes.empty <<= 1)
        add_sweep_case(all, sweep, "%s-%s", shape, segsum_empty_name(sweep.sizes.empty));
}

/* Short segments, empty ones and a long one, which make several hundred outputs. */
static void add_width(catalogue *all, int64_t width, const flavour_set *runs) {
    const int64_t segments = MAX(600 / width, 9);
    add_crossing(all, sized(all, 3 * segments + MAX(1200 / width, 20), width, segments),
                 LAYOUT_ONE_LONG, runs);
}

void add_crossed_sweeps(catalogue *all) {
    /* Whole vectors; then whole vectors and a tail, for every size of vector that fits. */
    for (int64_t width = 1; width <= 1024; width *= 2)
        add_width(all, width, width == 128 ? in_each_flavour : thrice);
    static const int64_t tailed[] = {3, 15, 63, 319, 1087};
    for (size_t i = 0; i < COUNT_OF(tailed); i++)
        add_width(all, tailed[i], tailed[i] == 15 ? in_each_flavour : thrice);

    /* Past 2^16 elements; past 2^20 rows; and past 2^22 elements, with 2^21 in the output. */
    add_crossing(all, sized(all, 6007, 12, 1103), LAYOUT_ONE_LONG, thrice);
    add_crossing(all, sized(all, 1053 * 1000, 1, 1000), LAYOUT_ONE_LONG, once);
    add_crossing(all, sized(all, 31802, 132, 15901), LAYOUT_ONE_LONG_OF_MANY, sum_and_other);
}
