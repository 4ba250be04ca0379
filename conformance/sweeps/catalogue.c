/* Applies every rule to every kernel, and names the cases. */
#include "conformance/sweeps/catalogue.h"

#include "core/names.h"

#include <stdarg.h>
#include <string.h>

#define SUM_IN(dtypes) FLAVOURS(SEGSUM_SUM, dtypes)
#define EACH_PLAIN_SUM                                                                             \
    SUM_IN(SEGSUM_INT32), SUM_IN(SEGSUM_INT64), SUM_IN(SEGSUM_FLOAT32), SUM_IN(SEGSUM_FLOAT64)
#define HALF_SUMS SUM_IN(SEGSUM_HALF_DTYPES)
#define MEANS FLAVOURS(SEGSUM_MEAN, ALL_DTYPES)
#define EXTREMES FLAVOURS(SEGSUM_MAX | SEGSUM_MIN, ALL_DTYPES)

const flavour_set once[] = {ALL_FLAVOURS, 0};
const flavour_set twice[] = {PLAIN_SUMS, HALF_SUMS | MEANS | EXTREMES, 0};
const flavour_set sum_and_other[] = {SUM_IN(ALL_DTYPES), MEANS | EXTREMES, 0};
const flavour_set thrice[] = {SUM_IN(ALL_DTYPES), MEANS, EXTREMES, 0};
const flavour_set in_four_dtypes[] = {EACH_PLAIN_SUM, HALF_SUMS | MEANS, EXTREMES, 0};
const flavour_set in_six_dtypes[] = {
    EACH_PLAIN_SUM, SUM_IN(SEGSUM_FLOAT16), SUM_IN(SEGSUM_BFLOAT16), MEANS, EXTREMES, 0};

#define IN_EACH_DTYPE(reduction)                                                                   \
    FLAVOURS(reduction, SEGSUM_INT32), FLAVOURS(reduction, SEGSUM_INT64),                          \
        FLAVOURS(reduction, SEGSUM_FLOAT32), FLAVOURS(reduction, SEGSUM_FLOAT64),                  \
        FLAVOURS(reduction, SEGSUM_FLOAT16), FLAVOURS(reduction, SEGSUM_BFLOAT16)
const flavour_set in_each_flavour[] = {IN_EACH_DTYPE(SEGSUM_SUM), IN_EACH_DTYPE(SEGSUM_MEAN),
                                       IN_EACH_DTYPE(SEGSUM_MAX), IN_EACH_DTYPE(SEGSUM_MIN), 0};

/* A case of more values than this is not run a second time just for another flavour. */
enum { DEAR_ELEMENTS = 1 << 20 };

static uint64_t hash_of(const char *name) {
    random_stream stream = {0};
    for (; *name; name++)
        stream.state = random_next(&stream) ^ (unsigned char)*name;
    return stream.state;
}

void add_sweep_case(catalogue *all, sweep_case sweep, const char *format, ...) {
    char *name = sweep.name.text;
    const int length =
        snprintf(name, sizeof sweep.name, "sweep/%s/%s%s/", *sweep.tags + strlen("sweep-"),
                 kernel_name(all->kernel), all->is_weighted ? "-weighted" : "");
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(name + length, sizeof sweep.name - (size_t)length, format, arguments);
    va_end(arguments);
    sweep.kernel_name_end = length - 1;
    sweep.chance = hash_of(name);
    sweep.rules.starts_exact = sweep.values == VALUES_EXACT;
    sweep.is_weighted = all->is_weighted;
    sweep.flavours = (sweep.flavours ? sweep.flavours : ALL_FLAVOURS) &
                     flavours_of_kernel(all->kernel) &
                     (all->is_weighted ? SUM_IN(ALL_DTYPES) : ALL_FLAVOURS);
    const bool is_dear = sweep_sizes_in_use(&sweep).row_count * sweep.sizes.width > DEAR_ELEMENTS;
    if (all->is_weighted && is_dear && sweep.values != VALUES_SPECIAL_MIX)
        return;
    if ((all->is_weighted && sweep.runs != in_each_flavour) || (is_dear && sweep.runs == twice))
        sweep.runs = once;
    /* A bag has weights to vary too, so it gets fewer dtypes. */
    if (all->kernel == SEGSUM_BAG && sweep.runs == in_four_dtypes)
        sweep.runs = twice;
    LIST_APPEND(all->cases, all->count) = sweep;
}

case_name sweep_name(const sweep_case *sweep, segsum_reduction reduction, const char *ending) {
    const bool is_sum = reduction == SEGSUM_SUM;
    case_name name;
    snprintf(name.text, sizeof name.text, "%.*s%s%s%s%s%s", sweep->kernel_name_end,
             sweep->name.text, is_sum ? "" : "-", is_sum ? "" : segsum_reduction_name(reduction),
             sweep->name.text + sweep->kernel_name_end, ending ? "/" : "", ending ? ending : "");
    return name;
}

static int compare_sizes(const void *first, const void *second) {
    const sweep_case *a = first, *b = second;
    const size_t a_bytes = sweep_bytes(a, SEGSUM_FLOAT64), b_bytes = sweep_bytes(b, SEGSUM_FLOAT64);
    return a_bytes != b_bytes ? (a_bytes > b_bytes) - (a_bytes < b_bytes)
                              : strcmp(a->name.text, b->name.text);
}

sweep_case *sweeps_list(bool large, size_t *count) {
    catalogue all = {.large = large};
    for (all.kernel = 1; all.kernel & ALL_KERNELS; all.kernel <<= 1) {
        add_shape_sweeps(&all);
        add_content_sweeps(&all);
        add_crossed_sweeps(&all);
        add_extent_sweeps(&all);
        add_far_sweeps(&all);
        add_thread_sweeps(&all);
    }
    /* Weights change what a bag adds, but not how it is launched or shared out. */
    all.kernel = SEGSUM_BAG;
    all.is_weighted = true;
    add_shape_sweeps(&all);
    add_content_sweeps(&all);
    add_crossed_sweeps(&all);
    add_far_sweeps(&all);
    qsort(all.cases, all.count, sizeof *all.cases, compare_sizes);
    *count = all.count;
    return all.cases;
}
