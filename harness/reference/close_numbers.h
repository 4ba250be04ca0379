/* Numbers that only a comparison of every bit puts in order. A group of them has one winner, and
 * all agree above the one bit that decides for it. Lower bits are noise, so a comparison of a
 * rounded number, of half a word, or of a lower half with a sign picks a loser. */
#ifndef HARNESS_REFERENCE_CLOSE_NUMBERS_H
#define HARNESS_REFERENCE_CLOSE_NUMBERS_H

#include "base/random.h"
#include "base/wide_vectors.h"
#include "core/dtypes.h"

/* Half of the time it is one of the last bits, or the sign of the word or of its lower half. */
static inline int draw_deciding_bit(random_stream *group, int bit_count) {
    const int favourites[] = {0, 1, bit_count / 2 - 1, bit_count / 2 - 1, bit_count - 1};
    const size_t choice = (size_t)random_below(group, 2 * COUNT_OF(favourites));
    return choice < COUNT_OF(favourites) ? favourites[choice] : (int)random_below(group, bit_count);
}

/* The float with that place in the order of all floats, or a finite one in place of a NaN. */
ALWAYS_INLINE uint64_t float_of_rank(const dtype_facts *dtype, uint64_t rank, uint64_t sign) {
    const uint64_t bits = rank ^ ((sign - 1) & -(uint64_t)((rank & sign) != 0));
    const uint64_t exponent_unit = UINT64_C(1) << (dtype->precision - 1),
                   exponent = sign - exponent_unit;
    return (bits & exponent) == exponent ? bits - exponent_unit : bits;
}

typedef struct {
    uint64_t deciding, shared; /* the one bit, and those above it */
    bool has_neighbours;       /* in one group of four the winner and the losers are neighbours */
} close_group;

static inline close_group draw_close_group(const dtype_facts *dtype, uint64_t seed) {
    random_stream group = {seed};
    const int bit_count = 8 * (int)dtype->size;
    const uint64_t style = random_next(&group);
    const uint64_t deciding = UINT64_C(1) << draw_deciding_bit(&group, bit_count);
    /* Integers come in every magnitude, as floats do by themselves. */
    const int shrinking = !dtype->is_float && (style & 1) ? (int)(style >> 8) & (bit_count - 1) : 0;
    const uint64_t shared =
        (uint64_t)((int64_t)random_next(&group) >> (64 - bit_count) >> shrinking);
    return (close_group){deciding, shared & -(2 * deciding), !(style & 6)};
}

/* The bits of one number of the group. */
ALWAYS_INLINE uint64_t close_number(const dtype_facts *dtype, const close_group *group,
                                    bool is_above, uint64_t noise) {
    const uint64_t sign = UINT64_C(1) << (8 * dtype->size - 1), deciding = group->deciding;
    const uint64_t fixed = -(uint64_t)group->has_neighbours;
    const uint64_t low = (noise & ~fixed) | (((uint64_t)is_above - 1) & fixed);
    const bool is_set = is_above != (deciding == sign);
    const uint64_t rank = group->shared | (deciding & -(uint64_t)is_set) | (low & (deciding - 1));
    return dtype->is_float ? float_of_rank(dtype, rank, sign) : rank;
}

#endif
