#include "conformance/sweeps/special_mix.h"

#include "base/wide_vectors.h"
#include "core/element.h"
#include "harness/shared_tensor.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

/* What one column of one segment holds. The rest is small whole numbers. */
typedef enum { ONE_NAN, ONE_INFINITY, ALL_INFINITE, ALL_HUGE, ALL_SUBNORMAL, KIND_COUNT } kind;

/* Special numbers are slow to judge, so a large output has only about so many of each kind. */
enum { MOST_OF_A_KIND = 1 << 10 };

typedef struct {
    int64_t length, done; /* in terms */
} progress;

/* A NaN whose only set bit of the fraction is the lowest. It is an infinity to code that looks at
 * the quiet bit, or drops low bits. */
static void set_signalling_nan(const segsum_tensor *values, int64_t i, double sign) {
    set_real(values, i, sign * INFINITY);
    const size_t size = dtype_size(values->dtype);
    if (size == sizeof(uint16_t))
        ((uint16_t *)values->data)[i] |= 1;
    else /* as bytes, since it was stored as a float */
        ((uint8_t *)values->data)[i * size + (BYTE_ORDER == LITTLE_ENDIAN ? 0 : size - 1)] |= 1;
}

/* `bits` are the same all down a column of a segment, and `noise` is not. Integers have their
 * extremes in place of what only floats have. */
static void set_special(const segsum_tensor *values, int64_t i, kind own, uint64_t bits,
                        uint64_t noise) {
    const dtype_facts *dtype = dtype_of(values->dtype);
    const double sign = bits & 1 ? -1 : 1, fraction = (double)(noise % 64) / 64;
    if (!dtype->is_float)
        set_integer(values, i,
                    own >= ALL_HUGE ? (int64_t)noise
                                    : dtype->largest_integer ^ -(int64_t)(bits & 1));
    else if (own == ALL_HUGE)
        set_real(values, i, sign * dtype->largest * (0.55 + 0.4 * fraction));
    else if (own == ALL_SUBNORMAL)
        set_real(values, i, sign * dtype_smallest(dtype) * (1 + 64 * fraction));
    else if (own != ONE_NAN)
        set_real(values, i, sign * INFINITY);
    else if (bits & 2)
        set_signalling_nan(values, i, sign);
    else
        set_real(values, i, copysign(NAN, sign));
}

typedef struct {
    const segsum_tensor *values;
    uint64_t choice_count;
    bool allows_nan;
    int64_t small[2][4]; /* the bits of 1 to 4, and of -1 to -4 */
} row_recipe;

static row_recipe make_recipe(const segsum_tensor *values, const plan_step *sizes, uint32_t flags) {
    row_recipe made = {values,
                       MAX(2 * KIND_COUNT, sizes->segment_count * sizes->width / MOST_OF_A_KIND),
                       !(flags & SEGSUM_NEEDS_NO_NAN) || !is_extreme(sizes->reduction)};
    for (int i = 0; i < 4; i++) {
        made.small[0][i] = bits_of_integer(values->dtype, 1 + i);
        made.small[1][i] = bits_of_integer(values->dtype, -1 - i);
    }
    return made;
}

ALWAYS_INLINE void write_row(const segsum_tensor *values, const plan_step *sizes, int64_t row,
                             int64_t segment, progress at, const row_recipe *recipe,
                             random_stream *random) {
    random_stream columns = {(uint64_t)segment}, noises = *random;
    columns.state = random_next(&columns);
    const uint64_t choice_count = recipe->choice_count;
    for (int64_t i = row * sizes->width, end = i + sizes->width; i < end; i++) {
        const uint64_t bits = random_next(&columns), noise = random_next(&noises);
        const uint64_t choice = (bits >> 32) * choice_count >> 32;
        const bool is_special = choice > ONE_INFINITY
                                    ? choice < KIND_COUNT
                                    : (choice != ONE_NAN || recipe->allows_nan) &&
                                          (uint32_t)bits / 4 % at.length == at.done;
        if (is_special)
            set_special(recipe->values, i, (kind)choice, bits, noise);
        else
            set_bits(values, i, recipe->small[bits & 1][noise % 4]);
    }
    *random = noises;
}

/* A bag's weights are of one size, so that no large one hides the loss of a tiny one. */
static void write_weight(const segsum_tensor *weights, int64_t term, int64_t segment,
                         random_stream *random) {
    const double scales[] = {1, -1, sqrt(dtype_of(weights->dtype)->smallest_normal)};
    set_real(weights, term, scales[segment % COUNT_OF(scales)] * (double)random_below(random, 3));
}

/* `before` is that of the term before. */
ALWAYS_INLINE int64_t segment_of(const segsum_request *request, const plan_step *sizes,
                                 int64_t term, int64_t before) {
    if (sizes->kernel == SEGSUM_AXIS)
        return term / sizes->segment_length;
    if (!kernel_has_splits(sizes->kernel))
        return integer_at(&request->indices, term);
    while (integer_at(&request->indices, before + 1) <= term)
        before++;
    return before;
}

void write_special_mix(const segsum_request *request, const plan_step *sizes, uint32_t flags,
                       random_stream *random) {
    const row_recipe recipe = make_recipe(&request->values, sizes, flags);
    segsum_tensor values = bare_tensor(&request->values);
    const int64_t term_count = step_term_count(sizes);
    progress *segments = must(calloc((size_t)sizes->segment_count, sizeof *segments));
    for (int64_t term = 0, segment = 0; term < term_count; term++) {
        segment = segment_of(request, sizes, term, segment);
        segments[segment].length++;
    }
    for (int64_t term = 0, segment = 0; term < term_count; term++) {
        segment = segment_of(request, sizes, term, segment);
        const int64_t row = sizes->kernel == SEGSUM_BAG ? integer_at(&request->gather, term) : term;
        WITH_CONSTANT_DTYPE(
            values, write_row(&values, sizes, row, segment, segments[segment], &recipe, random));
        segments[segment].done++;
        if (request->weights.dtype)
            write_weight(&request->weights, term, segment, random);
    }
    free(segments);
    if (!(flags & SEGSUM_NEEDS_NON_NEGATIVE_IDS))
        drop_some_rows(request, sizes, random);
}
