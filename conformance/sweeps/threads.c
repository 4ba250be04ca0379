/* The sweeps that repeat a call, and those that are run on other numbers of threads. */
#include "conformance/sweeps/catalogue.h"

#include <inttypes.h>
#include <sys/param.h>

/* Past the wrap of a counter of 8 bits. */
static void add_repeats(catalogue *all) {
    static const char *const tags[] = {"sweep-repeat", NULL};
    static const struct {
        int64_t rows, width, segments;
        int32_t repeat_count;
    } shapes[] = {{12, 1, 4, 300}, {1500, 1, 40, 300}, {90, 32, 9, 300}, {40009, 1, SOME, 48}};
    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        add_sweep_case(
            all,
            (sweep_case){.tags = tags,
                         .sizes = sized(all, shapes[i].rows, shapes[i].width, shapes[i].segments),
                         .fit = FIT_IF_NEEDED,
                         .runs = i == 0 ? in_four_dtypes : twice,
                         .rules = {USUAL_CALLS, shapes[i].repeat_count, .repeat_seconds = 1}},
            "%" PRId64 "x%" PRId64, shapes[i].rows, shapes[i].width);
}

/* Work to be shared among threads. Where every row goes to a few outputs, for a millisecond and two
 * dozen times, threads that add without atomics are sure to collide. */
static void add_threads(catalogue *all) {
    static const char *const tags[] = {"sweep-threads", NULL};
    static const struct {
        const char *name;
        int64_t rows, width, segments;
        sweep_layout layout;
        int32_t repeat_count;
        bool collides;
    } shapes[] = {
        {"fewer-rows-than-threads", 5, 1, 2, LAYOUT_SCATTERED, 8},
        {"short-segments", 1100003, 1, 50021, LAYOUT_SCATTERED, 2},
        {"one-long-segment", 200003, 1, 5, LAYOUT_ONE_LONG, 8},
        {"one-segment", 200003, 1, 1, LAYOUT_EVEN, 2},
        {"wide", 3001, 67, 43, LAYOUT_SCATTERED, 8},
        {"collisions", 500009, 1, 3, LAYOUT_SCATTERED, 24, true},
        {"wide-collisions", 40009, 16, 3, LAYOUT_SCATTERED, 24, true},
    };
    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        if (!shapes[i].collides || all->kernel == SEGSUM_UNSORTED)
            add_sweep_case(
                all,
                (sweep_case){
                    .tags = tags,
                    .sizes = sized(all, shapes[i].rows, shapes[i].width, shapes[i].segments),
                    shapes[i].layout,
                    shapes[i].collides ? VALUES_EXACT : VALUES_FULL,
                    .fit = FIT_IF_NEEDED,
                    .runs = shapes[i].collides && shapes[i].width == 1 ? in_four_dtypes : twice,
                    .varies_threads = true,
                    .rules = {CALL_WITH_OTHER_POISON | CALL_WITH_NEW_VALUES | CALL_WITH_BAD_INDEX,
                              shapes[i].repeat_count, .repeat_seconds = 1}},
                "%s", shapes[i].name);
}

/* Each thread has a floating-point mode of its own, and checks a share of the indices. */
static void add_threads_duties(catalogue *all) {
    static const char *const tags[] = {"sweep-threads", NULL};
    sweep_case sweep = {.tags = tags,
                        .fit = FIT_IF_NEEDED,
                        .flavours = FLAVOURS(ALL_REDUCTIONS, FLOAT_DTYPES),
                        .runs = once,
                        .varies_threads = true,
                        .rules = {CALL_WITH_OTHER_POISON}};
    sweep.sizes = sized(all, 300007, 1, 101);
    for (sweep.values = VALUES_SUBNORMAL; sweep.values <= VALUES_NON_FINITE; sweep.values++)
        add_sweep_case(all, sweep, "%s",
                       sweep.values == VALUES_SUBNORMAL ? "subnormal" : "non-finite");

    /* 2, 3, 4 or 8 shares of this end at the same place, however they are rounded. */
    enum { ROUND_COUNT = 3 << 15 };
    sweep.values = VALUES_FULL;
    sweep.flavours = ALL_FLAVOURS;
    sweep.sizes =
        sized(all, ROUND_COUNT, 1, kernel_has_splits(all->kernel) ? ROUND_COUNT : ROUND_COUNT / 8);
    sweep.rules.calls = CALL_WITH_BAD_INDEX_AT_SEAMS;
    if (all->kernel != SEGSUM_AXIS)
        add_sweep_case(all, sweep, "seams");
}

void add_thread_sweeps(catalogue *all) {
    add_repeats(all);
    add_threads(all);
    add_threads_duties(all);
}
