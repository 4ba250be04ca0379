/* sdk/reduction.h for a vector of partials, in the compiler's own notation: identity_vector(),
 * lift_vector(), combine_vectors() and finish_vector() do to every lane what their namesakes do.
 *
 * Loads are unaligned and start from an element's index, never from its address, so a buffer's
 * alignment changes no bit. */
#ifndef OPENMP_VECTOR_H
#define OPENMP_VECTOR_H

#include "machine.h"

#include <segsum/sdk/reduction.h>

#if SEGSUM_VALUE_SIZE == 2
#include "halves.h"
#endif

#if SEGSUM_VALUE_SIZE == 8
#define LANES (VECTOR_BYTES / 8)
typedef int64_t lane_bits;
#else
#define LANES (VECTOR_BYTES / 4)
typedef int32_t lane_bits;
#endif

typedef partial vector __attribute__((vector_size(VECTOR_BYTES)));
/* What a comparison gives: a lane is all ones or all zeros. */
typedef lane_bits lane_mask __attribute__((vector_size(VECTOR_BYTES)));

/* Only a sum of floats rounds, and so depends on its order. */
#if SEGSUM_VALUE_IS_FLOAT && !defined(SEGSUM_TEMPLATE_MAX)
#define SUM_ROUNDS 1
#else
#define SUM_ROUNDS 0
#endif

/* How many values a cache line holds, and how many bytes of values one vector takes. */
enum { LINE_WIDTH = CACHE_LINE_BYTES / SEGSUM_VALUE_SIZE, LOAD_BYTES = LANES * SEGSUM_VALUE_SIZE };

static inline vector load(const partial *from) {
    vector loaded;
    memcpy(&loaded, from, sizeof loaded);
    return loaded;
}

static inline void store(partial *to, vector lanes) {
    memcpy(to, &lanes, sizeof lanes);
}

static inline vector broadcast(partial value) {
    return value - (vector){0}; /* adding would lose the sign of -0 */
}

static inline vector choose(lane_mask condition, vector if_true, vector if_false) {
    return (vector)((condition & (lane_mask)if_true) | (~condition & (lane_mask)if_false));
}

static inline vector identity_vector(void) {
    return broadcast(identity());
}

#ifdef SEGSUM_TEMPLATE_MAX

/* A float is flipped by its sign bit, and an integer by all of its bits. */
static inline vector flip_vector(reduction_rule rule, vector lanes) {
    const lane_mask flipped_bits =
        SEGSUM_VALUE_IS_FLOAT ? (lane_mask)(-(vector){0}) : ~(lane_mask){0};
    return (vector)((lane_mask)lanes ^ (flipped_bits & -(lane_bits)rule.is_min));
}

static inline vector larger_lanes(vector a, vector b) {
#if HAS_AVX && SEGSUM_VALUE_IS_FLOAT && SEGSUM_VALUE_SIZE == 8
    return avx_larger_doubles(a, b);
#elif HAS_AVX && SEGSUM_VALUE_IS_FLOAT
    return avx_larger_floats(a, b);
#elif HAS_AVX && SEGSUM_VALUE_SIZE == 4
    return avx_larger_int32(a, b);
#else
    return choose(a > b, a, b);
#endif
}

/* Beside a NaN, larger_lanes() gives its second operand. So a NaN in `left` stays, and one in
 * `right` sets all the bits, which is a NaN too. */
static inline vector combine_vectors(vector left, vector right) {
    vector result = larger_lanes(right, left);
#if SEGSUM_VALUE_IS_FLOAT
    const lane_mask is_nan = right != right; // NOLINT(misc-redundant-expression)
#if HAS_AVX
    AVX_SET_BITS(result, is_nan);
#else
    result = (vector)((lane_mask)result | is_nan);
#endif
#endif
    return result;
}

#else

static inline vector flip_vector(reduction_rule rule, vector lanes) {
    (void)rule;
    return lanes;
}

static inline vector combine_vectors(vector left, vector right) {
    return left + right;
}

#endif

static inline vector lift_vector(reduction_rule rule, const stored *from) {
#if SEGSUM_VALUE_SIZE == 2
    return flip_vector(rule, widen_vector(from));
#else
    return flip_vector(rule, load((const partial *)from));
#endif
}

static inline int32_vector in_every_lane(int32_t count) {
    return count + (int32_vector){0};
}

/* The vector at values[first], with the identity in the lanes from values[count] on. Replacing
 * them, unlike multiplying by 0, also removes a neighbour's NaN. */
static inline vector lift_masked(reduction_rule rule, const stored *values, int first,
                                 int32_vector count) {
    int32_vector positions = {0};
    for (int word = 0; word < INT32_LANES; word++)
        positions[word] = first + word * LANES / INT32_LANES;
    return choose((lane_mask)(count > positions), lift_vector(rule, values + first),
                  identity_vector());
}

/* Whether finish() looks at its count. A sum's does not. */
static inline bool finish_reads_count(reduction_rule rule) {
#ifdef SEGSUM_TEMPLATE_MAX
    (void)rule;
    return true;
#else
    return SEGSUM_VALUE_IS_FLOAT && rule.is_mean;
#endif
}

/* Whether finish() gives back the bits that it is given. Partials may then be made in the output.
 */
static inline bool finish_changes_nothing(reduction_rule rule) {
    return sizeof(partial) == sizeof(stored) && !finish_reads_count(rule);
}

/* Counts are held as partials, ready to divide by. Of an integer one, only 0 matters. */
static inline vector same_counts(int64_t count) {
    return broadcast((partial)(SEGSUM_VALUE_IS_FLOAT ? count : count > 0));
}

static inline vector load_counts(const int32_t *counts) {
    int32_t __attribute__((vector_size(LANES * sizeof(int32_t)))) loaded;
    memcpy(&loaded, counts, sizeof loaded);
    return CONVERT_LANES(loaded, vector);
}

static inline void finish_vector(reduction_rule rule, stored *output, vector results,
                                 vector counts) {
    if (finish_reads_count(rule)) {
#ifndef SEGSUM_TEMPLATE_MAX
        results /= counts;
#endif
        results = choose(counts == 0, broadcast((partial)SEGSUM_WIDEN(rule.if_empty)),
                         flip_vector(rule, results));
    }
#if SEGSUM_VALUE_SIZE == 2
    *(half_vector *)output = narrow_vector(results);
#else
    store((partial *)output, results);
#endif
}

#endif
