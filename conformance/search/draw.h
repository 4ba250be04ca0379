/* The parts of a random case. C leaves the order of operands and arguments open, so no expression
 * may draw twice unless ?:, && or || puts the draws in order. */
#ifndef CONFORMANCE_SEARCH_DRAW_H
#define CONFORMANCE_SEARCH_DRAW_H

#include "base/random.h"
#include "core/names.h"
#include "harness/problem.h"

#include <sys/param.h>

#define DRAW_FROM(stream, array) ((array)[random_below((stream), COUNT_OF(array))])

static inline bool one_in(random_stream *stream, int64_t count) {
    return random_below(stream, count) == 0;
}

static inline int64_t draw_between(random_stream *stream, int64_t least, int64_t most) {
    return least + random_below(stream, most - least + 1);
}

/* From 1 to `most`, every order of magnitude alike. Half are a power of two or next to one, which
 * is where vectors, warps, blocks and tiles end. */
static inline int64_t draw_size(random_stream *stream, int64_t most) {
    const int bits = 64 - __builtin_clzll((uint64_t)most);
    const int64_t power = INT64_C(1) << random_below(stream, bits);
    if (one_in(stream, 2))
        return draw_between(stream, power, MIN(2 * power - 1, most));
    return draw_between(stream, MAX(power - 1, 1), MIN(power + 1, most));
}

/* From 0 to count - 1, favouring the ends and the edges of tiles. */
static inline int64_t draw_position(random_stream *stream, int64_t count) {
    if (one_in(stream, 3))
        return one_in(stream, 2) ? 0 : count - 1;
    return one_in(stream, 2) ? draw_size(stream, count) - 1 : random_below(stream, count);
}

static inline void shuffle(random_stream *stream, int64_t *items, int64_t count) {
    for (int64_t i = count - 1; i > 0; i--) {
        const int64_t other = random_below(stream, i + 1), item = items[i];
        items[i] = items[other];
        items[other] = item;
    }
}

void draw_values(random_stream *stream, const segsum_tensor *values);

/* Some styles of values are all positive, and a max has more to get wrong below zero. */
void reverse_signs(const segsum_tensor *values);

/* Gives a bag that has its values so many valid indices into them. */
void draw_gather(random_stream *stream, int64_t count, sum_problem *problem);

/* Gives a problem that has its values, and its gather if it is a bag, valid splits or ids; and
 * num_segments where that is needed. */
void draw_indices(random_stream *stream, int64_t most_segments, sum_problem *problem);

/* Each makes one index bad, if there is any. The output grows by two rows at most. */
void spoil_index(random_stream *stream, sum_problem *problem);
void spoil_gather(random_stream *stream, sum_problem *problem);

/* An index that does not fit the dtype stays negative, or too large. */
void copy_indices(shared_tensor *copy, const segsum_tensor *indices, segsum_dtype dtype);
/* Likewise makes every index an int32. */
void narrow_to_int32(sum_problem *problem);

#endif
