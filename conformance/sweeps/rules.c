/* Which sweep cases there are. Saved rerun lines name them, so a name keeps its meaning. */
#include "conformance/sweeps/sweep.h"

#include "core/names.h"

#include <inttypes.h>
#include <math.h>
#include <segsum/sdk/dispatch.h>
#include <stdarg.h>
#include <string.h>
#include <sys/param.h>

enum { FLOATS = SEGSUM_FLOAT32 | SEGSUM_FLOAT64 };

/* Odd numbers a little past 2^16, past 65,535 blocks of 8, and past 65,535 blocks of 32. */
static const int64_t extents[] = {65837, 525319, 2098187};
enum { EXTENT_COUNT = COUNT_OF(extents), LARGEST = EXTENT_COUNT - 1 };

/* A few hundred of whatever is not being stretched. */
enum { SOME = 301 };

static const char *const value_names[] = {[VALUES_OVERFLOWING] = "overflowing",
                                          [VALUES_SUBNORMAL] = "subnormal",
                                          [VALUES_NON_FINITE] = "non-finite",
                                          [VALUES_SPARSE] = "sparse"};

typedef struct {
    sweep_case *cases;
    size_t count;
    bool large;
    segsum_kernel kernel;
} catalogue;

/* A case with the tag sweep-FAMILY is named sweep/FAMILY/KERNEL/ and the rest. */
__attribute__((format(printf, 3, 4))) static void add(catalogue *all, sweep_case sweep,
                                                      const char *format, ...) {
    const int length = snprintf(sweep.name, sizeof sweep.name, "sweep/%s/%s/",
                                *sweep.tags + strlen("sweep-"), kernel_name(all->kernel));
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(sweep.name + length, sizeof sweep.name - (size_t)length, format, arguments);
    va_end(arguments);
    sweep.rules.starts_exact = sweep.values == VALUES_EXACT;
    sweep.dtypes = sweep.dtypes ? sweep.dtypes : SEGSUM_FOUR_DTYPES;
    LIST_APPEND(all->cases, all->count) = sweep;
}

static plan_step sized(const catalogue *all, int64_t rows, int64_t width, int64_t segments) {
    return sweep_sizes(all->kernel, rows, width, segments);
}

static void add_width(catalogue *all, int64_t width) {
    static const char *const tags[] = {"sweep-width", NULL};
    enum { ELEMENTS = 10000, LEAST_ROWS = 9 };
    const int64_t rows = MIN(MAX(ELEMENTS / width, LEAST_ROWS), SOME);
    const uint32_t new_indices = width <= 1024 ? CALL_WITH_NEW_INDICES : 0;
    add(all,
        (sweep_case){.tags = tags,
                     .sizes = sized(all, rows, width, rows < 40 ? 4 : 9),
                     LAYOUT_ONE_LONG,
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
                        .rules = {CALL_WITH_NEW_VALUES | CALL_WITH_NEW_INDICES}};
    for (size_t i = 0; i < COUNT_OF(widths) && all->kernel != SEGSUM_AXIS; i++) {
        const int64_t count = widths[i] == 1 ? 2 * SOME : SOME / 2;
        sweep.sizes = sized(all, count * (count - 1) / 2, widths[i], count);
        add(all, sweep, "width-%" PRId64, widths[i]);
    }
    for (int64_t length = 2; length <= 4096 && all->kernel == SEGSUM_AXIS;
         length += length < 40 ? 1 : length / 7) {
        sweep.sizes = sized(all, 11 * length, 1, 11);
        sweep.runs_once = false;
        add(all, sweep, "%" PRId64, length);
        sweep.sizes = sized(all, 3 * length, 12, 3);
        sweep.runs_once = true;
        add(all, sweep, "%" PRId64 "-wide", length);
    }
}

/* Each special kind of value meets the narrow, the odd and the vector paths, in short segments and
 * in long ones. */
static void add_values(catalogue *all) {
    static const char *const tags[] = {"sweep-values", NULL};
    static const int64_t widths[] = {1, 3, 64}, lengths[] = {3, 700};
    sweep_case sweep = {.tags = tags, .fit = FIT_IF_NEEDED, .rules = {CALL_WITH_OTHER_POISON}};
    for (const int64_t *width = widths; width < widths + COUNT_OF(widths); width++) {
        for (sweep.values = VALUES_OVERFLOWING; sweep.values <= VALUES_SPARSE; sweep.values++)
            for (const int64_t *length = lengths; length < lengths + COUNT_OF(lengths); length++) {
                const int64_t segments = MAX(20000 / (*length * *width), 2);
                sweep.sizes = sized(all, segments * *length, *width, segments);
                sweep.dtypes = sweep.values == VALUES_SPARSE ? SEGSUM_FOUR_DTYPES : FLOATS;
                add(all, sweep, "%s-%" PRId64 "x%" PRId64, value_names[sweep.values], *length,
                    *width);
            }
        sweep.values = VALUES_TENTHS;
        sweep.sizes = sized(all, MAX(200003 / *width, 8009), *width, 1);
        sweep.dtypes = FLOATS;
        add(all, sweep, "tenths-%" PRId64 "x%" PRId64, sweep.sizes.row_count, *width);
    }
    sweep.values = VALUES_DRIFTING;
    sweep.sizes = sized(all, 70001, 8, 1);
    add(all, sweep, "drifting-70001x8");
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
        add(all,
            (sweep_case){.tags = tags,
                         .sizes = sizes,
                         shapes[i].layout,
                         .runs_once = true,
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
            .runs_once = true,
            .rules = {CALL_WITH_NEW_VALUES | CALL_WITH_NEW_INDICES | CALL_WITH_BAD_INDEX}};
        add(all, sweep, "%" PRId64 "-even", segments);
        sweep.layout = LAYOUT_LONG_ENDS;
        if (all->kernel != SEGSUM_AXIS)
            add(all, sweep, "%" PRId64 "-long-ends", segments);
    }
}

static void add_orders(catalogue *all) {
    static const char *const tags[] = {"sweep-order", NULL};
    static const char *const names[] = {[IDS_SORTED] = "sorted",
                                        [IDS_REVERSED] = "reversed",
                                        [IDS_NEARLY_SORTED] = "nearly-sorted",
                                        [IDS_CLUSTERED] = "clustered",
                                        [IDS_CYCLIC] = "cyclic"};
    sweep_case sweep = {
        .tags = tags, .runs_once = true, .rules = {CALL_WITH_NEW_VALUES | CALL_WITH_NEW_INDICES}};
    for (sweep.order = IDS_SORTED; sweep.order <= IDS_CYCLIC && all->kernel == SEGSUM_UNSORTED;
         sweep.order++)
        for (int64_t segments = 4; segments <= 8192; segments *= sweep.order == IDS_CYCLIC ? 2 : 8)
            for (int64_t width = 1; width <= 4; width *= 4) {
                sweep.sizes = sized(all, MAX(4 * segments, 4096), width, segments);
                add(all, sweep, "%s-%" PRId64 "x%" PRId64, names[sweep.order], segments, width);
            }
    sweep.order = IDS_STRIDED;
    for (int64_t segments = 4096; segments <= 1 << 18 && all->kernel == SEGSUM_UNSORTED;
         segments *= 8) {
        sweep.sizes = sized(all, 256, 1, segments);
        add(all, sweep, "strided-%" PRId64, segments);
    }
}

/* A scatter keeps its sums in fast memory while they fit, and what fits depends on the dtype. */
static void add_tables(catalogue *all) {
    static const char *const tags[] = {"sweep-table", NULL};
    int64_t width = 1;
    for (int64_t size = 700; size < 60000 && all->kernel == SEGSUM_UNSORTED;
         size += size / 3, width = 9 - width)
        add(all,
            (sweep_case){.tags = tags,
                         .sizes = sized(all, 9 * (size / width), width, size / width),
                         .values = VALUES_EXACT,
                         .fit = FIT_IF_NEEDED,
                         .rules = {CALL_WITH_NEW_VALUES}},
            "%" PRId64 "x%" PRId64, size / width, width);
}

/* Judging rounded sums takes the most time, and those of millions of terms show little. */
static sweep_case extent_case(const catalogue *all, plan_step sizes, sweep_layout layout) {
    static const char *const tags[] = {"sweep-extent", NULL};
    const bool is_stretched =
        MAX(MAX(sizes.row_count, sizes.segment_count), sizes.width) > extents[0] + SOME;
    return (sweep_case){.tags = tags,
                        .sizes = sizes,
                        layout,
                        is_stretched ? VALUES_EXACT : VALUES_FULL,
                        .runs_once = !all->large,
                        .rules = {CALL_WITH_NEW_VALUES}};
}

static void add_extent(catalogue *all, const char *what, int64_t rows, int64_t width,
                       int64_t segments, sweep_layout layout) {
    const plan_step sizes = sized(all, rows, width, segments);
    add(all, extent_case(all, sizes, layout), "%s-%" PRId64 "x%" PRId64 "-in-%" PRId64, what,
        sizes.row_count, width, segments);
}

static void add_extents_alone(catalogue *all, int64_t n) {
    const int64_t side = (int64_t)sqrt((double)n) + 1;
    add_extent(all, "rows", n + SOME, 1, SOME, LAYOUT_SCATTERED);
    add_extent(all, "length", n, 1, 1, LAYOUT_SCATTERED);
    if (all->kernel != SEGSUM_AXIS) /* its segments all have rows */
        add_extent(all, "segments", SOME, 1, n, LAYOUT_SCATTERED);
    add_extent(all, "width", 2, n, 1, LAYOUT_SCATTERED);
    add_extent(all, "output", side, side, side, LAYOUT_SCATTERED);
}

/* Each extent that a launch can depend on, alone and in pairs. The middle size is also a step from
 * which to predict the largest's time. */
static void add_extents(catalogue *all) {
    const int64_t least = extents[0], middle = extents[1], most = extents[LARGEST];
    const int64_t long_segments = all->kernel == SEGSUM_AXIS ? 1 : 2;
    add_extents_alone(all, least);
    add_extents_alone(all, most);
    for (int i = 0; i < EXTENT_COUNT; i++)
        add_extent(all, "rows-segments", extents[i], 1, extents[i], LAYOUT_SCATTERED);
    add_extent(all, "length-width", middle, 3, long_segments, LAYOUT_ONE_LONG);
    add_extent(all, "length-width", least, 32, long_segments, LAYOUT_ONE_LONG);
    add_extent(all, "segments-width", least, 32, least, LAYOUT_SCATTERED);
    add_extent(all, "width-rows", 17, least, 9, LAYOUT_SCATTERED);

    /* The paths for common widths have limits of their own. */
    static const int64_t widths[] = {4, 16, 64, 128, 256, 768, 1024};
    for (size_t i = 0; i < COUNT_OF(widths); i++) {
        const int64_t rows = MAX(4 * least / widths[i], 2 * SOME);
        add_extent(all, "common-width", rows, widths[i], all->kernel == SEGSUM_AXIS ? 1 : rows / 6,
                   LAYOUT_ONE_LONG);
    }
}

/* Every extent with every other, as far as this many elements. */
static void add_product(catalogue *all) {
    enum { MOST_ELEMENTS = 36 << 20 };
    const int64_t choices[] = {1, 17, extents[0], extents[1], extents[2]};
    for (size_t i = 0; i < COUNT_OF(choices) * COUNT_OF(choices) * COUNT_OF(choices); i++) {
        const size_t n = COUNT_OF(choices);
        const int64_t rows = choices[i / n / n], width = choices[i / n % n],
                      segments = choices[i % n];
        const plan_step sizes = sized(all, rows, width, segments);
        const int64_t elements = MAX(sizes.row_count, segments) * width;
        if (elements < extents[0] || elements > MOST_ELEMENTS ||
            (all->kernel == SEGSUM_AXIS && rows < segments))
            continue;
        sweep_case sweep = extent_case(all, sizes, LAYOUT_SCATTERED);
        sweep.is_large = true;
        add(all, sweep, "product-%" PRId64 "x%" PRId64 "-in-%" PRId64, rows, width, segments);
    }
}

/* The largest calls that a claim lets through, in place of the extents that it does not. */
static void add_limits(catalogue *all) {
    const int64_t n = extents[LARGEST], least = extents[0];
    const struct {
        const char *name;
        plan_step sizes;
    } limits[] = {
        {"length", sized(all, n, 1, 1)},
        {"segments", sized(all, n, 1, n)},
        {"width", sized(all, 2, n, 1)},
        {"length-width", sized(all, least, 32, 1)},
        {"segments-width", sized(all, least, 32, least)},
    };
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        sweep_case sweep = extent_case(all, limits[i].sizes, LAYOUT_SCATTERED);
        sweep.fit = FIT_ALWAYS;
        add(all, sweep, "claimed-%s", limits[i].name);
    }
}

/* One bad index, after a million good ones. */
static void add_bad_indices(catalogue *all) {
    static const char *const tags[] = {"sweep-invalid", NULL};
    static const char *const names[] = {
        [FLAW_DECREASE] = "decrease", [FLAW_RANGE] = "range", [FLAW_GAP] = "gap"};
    const int64_t n = extents[LARGEST], positions[] = {1 << 20, n - SOME};
    const index_flaw first = all->kernel == SEGSUM_UNSORTED ? FLAW_RANGE : FLAW_DECREASE;
    const index_flaw last = all->kernel == SEGSUM_SORTED_NO_GAPS ? FLAW_GAP : FLAW_RANGE;
    for (index_flaw flaw = first; flaw <= last && all->kernel != SEGSUM_AXIS; flaw++)
        for (size_t i = flaw != first; i < COUNT_OF(positions); i++)
            add(all,
                (sweep_case){.tags = tags,
                             .sizes = all->kernel == SEGSUM_RAGGED
                                          ? sized(all, SOME, 1, positions[i] + SOME)
                                          : sized(all, positions[i] + SOME, 1, SOME),
                             .flaw = flaw,
                             positions[i],
                             .runs_once = !all->large,
                             .rules = {CALL_WITH_NEW_VALUES}},
                "%s-at-%" PRId64, names[flaw], positions[i]);
}

/* Past the wrap of a counter of 8 bits. */
static void add_repeats(catalogue *all) {
    static const char *const tags[] = {"sweep-repeat", NULL};
    static const struct {
        int64_t rows, width, segments;
        int32_t repeat_count;
    } shapes[] = {{12, 1, 4, 300}, {1500, 1, 40, 300}, {90, 32, 9, 300}, {40009, 1, SOME, 48}};
    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        add(all,
            (sweep_case){.tags = tags,
                         .sizes = sized(all, shapes[i].rows, shapes[i].width, shapes[i].segments),
                         .fit = FIT_IF_NEEDED,
                         .runs_once = i > 0,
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
            add(all,
                (sweep_case){
                    .tags = tags,
                    .sizes = sized(all, shapes[i].rows, shapes[i].width, shapes[i].segments),
                    shapes[i].layout,
                    shapes[i].collides ? VALUES_EXACT : VALUES_FULL,
                    .fit = FIT_IF_NEEDED,
                    .runs_once = !(shapes[i].collides && shapes[i].width == 1),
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
                        .dtypes = FLOATS,
                        .runs_once = true,
                        .varies_threads = true,
                        .rules = {CALL_WITH_OTHER_POISON}};
    sweep.sizes = sized(all, 300007, 1, 101);
    for (sweep.values = VALUES_SUBNORMAL; sweep.values <= VALUES_NON_FINITE; sweep.values++)
        add(all, sweep, "%s", value_names[sweep.values]);

    /* 2, 3, 4 or 8 shares of this end at the same place, however they are rounded. */
    enum { ROUND_COUNT = 3 << 15 };
    sweep.values = VALUES_FULL;
    sweep.dtypes = SEGSUM_FOUR_DTYPES;
    sweep.sizes =
        sized(all, ROUND_COUNT, 1, all->kernel == SEGSUM_RAGGED ? ROUND_COUNT : ROUND_COUNT / 8);
    sweep.rules.calls = CALL_WITH_BAD_INDEX_AT_SEAMS;
    if (all->kernel != SEGSUM_AXIS)
        add(all, sweep, "seams");
}

static int compare_sizes(const void *first, const void *second) {
    const sweep_case *a = first, *b = second;
    const size_t a_bytes = sweep_bytes(a, SEGSUM_FLOAT64), b_bytes = sweep_bytes(b, SEGSUM_FLOAT64);
    return a_bytes != b_bytes ? (a_bytes > b_bytes) - (a_bytes < b_bytes)
                              : strcmp(a->name, b->name);
}

sweep_case *sweeps_list(bool large, size_t *count) {
    catalogue all = {.large = large};
    for (all.kernel = 1; all.kernel & ALL_KERNELS & ~SEGSUM_BAG; all.kernel <<= 1) {
        add_widths(&all);
        add_lengths(&all);
        add_values(&all);
        add_mixtures(&all);
        add_powers_of_two(&all);
        add_orders(&all);
        add_tables(&all);
        add_extents(&all);
        add_limits(&all);
        add_bad_indices(&all);
        add_repeats(&all);
        add_threads(&all);
        add_threads_duties(&all);
        if (large)
            add_product(&all);
    }
    qsort(all.cases, all.count, sizeof *all.cases, compare_sizes);
    *count = all.count;
    return all.cases;
}
