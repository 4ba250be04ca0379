/* Combining across the lanes of a vector, which each lane count does in its own way. */
#ifndef OPENMP_LANES_H
#define OPENMP_LANES_H

#include "vector.h"

#define SHUFFLE(...) SHUFFLE_AS(lane_mask, __VA_ARGS__)

/* combine_lanes(lanes)        joins all the lanes.
 * combine_each(each)          has in lane i all the lanes of each[i], joined.
 * combine_neighbours(a, b)    joins lanes 0 and 1, then 2 and 3, and so on through `a` and `b`.
 *
 * The shuffles stay within 16 bytes, where they are cheapest, until the last step. */
#if LANES == 8

static inline partial combine_lanes(vector lanes) {
    lanes = combine_vectors(lanes, SHUFFLE(lanes, lanes, 4, 5, 6, 7, 0, 1, 2, 3));
    lanes = combine_vectors(lanes, SHUFFLE(lanes, lanes, 2, 3, 0, 1, 6, 7, 4, 5));
    return combine_vectors(lanes, SHUFFLE(lanes, lanes, 1, 0, 3, 2, 5, 4, 7, 6))[0];
}

static inline vector combine_pairs(vector a, vector b) {
    return combine_vectors(SHUFFLE(a, b, 0, 2, 8, 10, 4, 6, 12, 14),
                           SHUFFLE(a, b, 1, 3, 9, 11, 5, 7, 13, 15));
}

static inline vector combine_each(const vector each[LANES]) {
    const vector a =
        combine_pairs(combine_pairs(each[0], each[1]), combine_pairs(each[2], each[3]));
    const vector b =
        combine_pairs(combine_pairs(each[4], each[5]), combine_pairs(each[6], each[7]));
    return combine_vectors(SHUFFLE(a, b, 0, 1, 2, 3, 12, 13, 14, 15),
                           SHUFFLE(a, b, 4, 5, 6, 7, 8, 9, 10, 11));
}

static inline vector combine_neighbours(vector a, vector b) {
    const uint64_vector pairs = (uint64_vector)combine_pairs(a, b);
    return (vector)SHUFFLE_AS(uint64_vector, pairs, pairs, 0, 2, 1, 3);
}

#elif LANES == 4

static inline partial combine_lanes(vector lanes) {
    lanes = combine_vectors(lanes, SHUFFLE(lanes, lanes, 2, 3, 0, 1));
    return combine_vectors(lanes, SHUFFLE(lanes, lanes, 1, 0, 3, 2))[0];
}

static inline vector combine_pairs(vector a, vector b) {
    return combine_vectors(SHUFFLE(a, b, 0, 4, 2, 6), SHUFFLE(a, b, 1, 5, 3, 7));
}

static inline vector combine_each(const vector each[LANES]) {
    const vector a = combine_pairs(each[0], each[1]), b = combine_pairs(each[2], each[3]);
    return combine_vectors(SHUFFLE(a, b, 0, 1, 6, 7), SHUFFLE(a, b, 2, 3, 4, 5));
}

static inline vector combine_neighbours(vector a, vector b) {
    return combine_vectors(SHUFFLE(a, b, 0, 2, 4, 6), SHUFFLE(a, b, 1, 3, 5, 7));
}

#elif LANES == 2

static inline partial combine_lanes(vector lanes) {
    return combine(lanes[0], lanes[1]);
}

static inline vector combine_neighbours(vector a, vector b) {
    return combine_vectors(SHUFFLE(a, b, 0, 2), SHUFFLE(a, b, 1, 3));
}

static inline vector combine_each(const vector each[LANES]) {
    return combine_neighbours(each[0], each[1]);
}

#else
#error "nothing combines this many lanes: add a case, or give the tier a NARROW_TIER"
#endif

static inline vector rotate_down(vector lanes, int by) {
    lane_mask sources = {0};
    for (int lane = 0; lane < LANES; lane++)
        sources[lane] = (lane + by) % LANES;
#ifdef __clang__
    vector rotated = {0};
    for (int lane = 0; lane < LANES; lane++)
        rotated[lane] = lanes[sources[lane]];
    return rotated;
#else
    return __builtin_shuffle(lanes, sources);
#endif
}

#endif
