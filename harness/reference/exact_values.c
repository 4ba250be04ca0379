#include "harness/reference/exact_values.h"

#include "base/random.h"
#include "base/wide_vectors.h"
#include "core/operators.h"
#include "harness/reference/close_numbers.h"
#include "harness/shared_tensor.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* A float32 counts exactly up to 2^24. A segment's first 2^21 terms, of 1 to 4, reach half of that
 * at most; after them only 2^16 terms in each doubling of its length are other than 0. */
enum { DENSE_TERMS = 1 << 21, LOG2_TERMS_PER_DOUBLING = 16, LARGEST_TERM = 4 };

/* A half's sum is kept below this, so that one term more or less shows in 8 bits, in a mean too. */
enum { HALF_SUM_LIMIT = 56 };

/* An extreme is one of so many numbers around 0, and the other terms lie beyond them all. */
enum { EXTREME_COUNT = 97 };

typedef struct {
    int64_t length, done; /* in terms */
} progress;

/* No whole number that is written is further from 0. */
enum { LARGEST_NUMBER = 255 };

/* How a column of a segment goes on. With the first, any small numbers will do. */
typedef enum { ANY_SMALL, THINNED, CANCELLING, SPARSE, ONE_EXTREME, CLOSE } column_rule;

typedef struct {
    segsum_tensor values; /* bare */
    segsum_reduction reduction;
    int64_t width, first_segment;
    random_stream random;
    column_rule rule;
    const int64_t *bits_of;  /* by whole number; rounding each to a half would be slow */
    int64_t *lengths, *done; /* for each segment of the window */
    int64_t *states;         /* for each of their columns: its sum so far, or its extreme's place */
    close_group *groups;     /* likewise, for close values */
    const segment_map *map;
    bool *is_taken; /* for each row of a bag's table: an earlier term has set it */
} value_writer;

ALWAYS_INLINE int64_t small_term(value_writer *writer) {
    return 1 + (int64_t)(random_next(&writer->random) % LARGEST_TERM);
}

/* Past the dense terms, one in this many and 1 is other than 0. */
static int64_t rarity_mask(int64_t term) {
    return INT64_MAX >> (__builtin_clzll(term) + LOG2_TERMS_PER_DOUBLING);
}

ALWAYS_INLINE int64_t next_thinned(value_writer *writer, progress at) {
    if (at.done < DENSE_TERMS || at.done == at.length - 1)
        return small_term(writer);
    return (int64_t)random_next(&writer->random) & rarity_mask(at.done) ? 0 : small_term(writer);
}

/* A random walk between two walls. */
ALWAYS_INLINE int64_t next_cancelling(value_writer *writer, progress at, int64_t *sum) {
    const int64_t drawn = 1 - 2 * (int64_t)(random_next(&writer->random) & 1);
    const int64_t sign = llabs(*sum) >= HALF_SUM_LIMIT ? 1 - 2 * (*sum > 0) : drawn;
    const int64_t term = sign * next_thinned(writer, at);
    *sum += term;
    return term;
}

/* The whole sum stays where the dtype itself counts exactly. */
ALWAYS_INLINE int64_t next_sparse(value_writer *writer, progress at, int64_t *sum) {
    const int64_t budget = INT64_C(1) << dtype_of(writer->values.dtype)->precision;
    if (at.length * LARGEST_TERM <= budget)
        return small_term(writer);
    const bool is_one =
        at.done == 0 || at.done == at.length - 1 ||
        (*sum < budget - 1 && random_below(&writer->random, at.length) < budget / 2);
    *sum += is_one;
    return is_one;
}

/* Terms are most often lost at a segment's ends, so half of the extremes are there. */
ALWAYS_INLINE int64_t draw_place_of_extreme(random_stream *random, int64_t length) {
    const int64_t choice = random_below(random, 4);
    return choice < 2 ? choice * (length - 1) : random_below(random, length);
}

ALWAYS_INLINE int64_t next_with_one_extreme(value_writer *writer, progress at, int64_t *place) {
    if (at.done == 0)
        *place = draw_place_of_extreme(&writer->random, at.length);
    const uint64_t bits = random_next(&writer->random);
    const int64_t choices[] = {-EXTREME_COUNT - 1 - (int64_t)(bits % LARGEST_TERM),
                               (int64_t)((unsigned __int128)bits * EXTREME_COUNT >> 64) -
                                   EXTREME_COUNT / 2};
    const int64_t for_max = choices[at.done == *place];
    return writer->reduction == SEGSUM_MAX ? for_max : -for_max;
}

ALWAYS_INLINE int64_t next_close(value_writer *writer, progress at, int64_t *place,
                                 close_group *group) {
    const dtype_facts *dtype = dtype_of(writer->values.dtype);
    if (at.done == 0) {
        *group = draw_close_group(dtype, random_next(&writer->random));
        *place = draw_place_of_extreme(&writer->random, at.length);
    }
    const bool is_above = (at.done == *place) == (writer->reduction == SEGSUM_MAX);
    return (int64_t)close_number(dtype, group, is_above, random_next(&writer->random));
}

/* The bits of the next element of that column of the window, times a sign. */
ALWAYS_INLINE int64_t next_bits(value_writer *writer, progress at, int64_t column, int64_t sign) {
    int64_t *state = &writer->states[column];
    switch (writer->rule) {
    case CLOSE:
        return next_close(writer, at, state, &writer->groups[column]);
    case ONE_EXTREME:
        return writer->bits_of[next_with_one_extreme(writer, at, state)];
    case SPARSE:
        return writer->bits_of[sign * next_sparse(writer, at, state)];
    case CANCELLING:
        return writer->bits_of[sign * next_cancelling(writer, at, state)];
    default:
        return writer->bits_of[sign * next_thinned(writer, at)];
    }
}

/* A bag's row suits the first bag that takes it, and later bags make up for it with their other
 * terms. A max has nothing to make up for, and needs its own extreme more. */
ALWAYS_INLINE void write_run(value_writer *writer, const term_run *run) {
    const int64_t segment = run->segment - writer->first_segment, columns = segment * writer->width;
    const segsum_tensor *weights = writer->map->weights;
    progress at = {writer->lengths[segment], writer->done[segment]};
    for (int64_t term = run->first, end = run->end; term < end; term++, at.done++) {
        const int64_t row = row_of_term(writer->map, term), start = row * writer->width;
        const int64_t sign = weights ? (int64_t)real_at(weights, term) : 1;
        if (writer->is_taken && writer->is_taken[row])
            for (int64_t column = 0; column < writer->width; column++)
                writer->states[columns + column] +=
                    sign * (int64_t)number_at(&writer->values, start + column);
        else if (writer->width == 1)
            set_bits(&writer->values, row, next_bits(writer, at, segment, sign));
        else
            for (int64_t column = 0; column < writer->width; column++)
                set_bits(&writer->values, start + column,
                         next_bits(writer, at, columns + column, sign));
        if (writer->is_taken)
            writer->is_taken[row] = true;
    }
    writer->done[segment] = at.done;
}

/* The same as next_thinned() would, but in the time that it takes to clear memory: one term of each
 * block is other than 0. The dense terms are there already. */
static void thin_out_runs(void *context, const term_run *runs, int count) {
    value_writer *writer = context;
    const size_t row_bytes = (size_t)writer->width * dtype_size(writer->values.dtype);
    for (const term_run *run = runs; run < runs + count; run++) {
        const int64_t segment = run->segment - writer->first_segment;
        const int64_t row_0 = run->first - writer->done[segment];
        const int64_t first = MAX(writer->done[segment], DENSE_TERMS);
        writer->done[segment] += run->end - run->first;
        const int64_t end = MIN(writer->done[segment], writer->lengths[segment] - 1);
        if (first < end)
            memset((char *)writer->values.data + (size_t)(row_0 + first) * row_bytes, 0,
                   (size_t)(end - first) * row_bytes);
        for (int64_t term = first; term < end; term = (term | rarity_mask(term)) + 1) {
            const int64_t block = term & ~rarity_mask(term);
            random_stream places = {(uint64_t)block};
            for (int64_t column = 0; column < writer->width; column++) {
                const int64_t chosen = block + ((int64_t)random_next(&places) & rarity_mask(term));
                if (chosen >= term && chosen < end)
                    set_integer(&writer->values, (row_0 + chosen) * writer->width + column,
                                small_term(writer));
            }
        }
    }
}

/* On a copy of the writer, which no store to the values can change. */
static void write_runs(void *context, const term_run *runs, int count) {
    value_writer *kept = context, writer = *kept;
    WITH_CONSTANT_DTYPE(writer.values,
                        for (int i = 0; i < count; i++) write_run(&writer, &runs[i]));
    kept->random = writer.random;
}

static void write_by_segment(value_writer *writer, segment_map map) {
    const size_t window = (size_t)segments_per_window(&map, map.width, sizeof(close_group));
    writer->lengths = must(malloc(window * sizeof *writer->lengths));
    map.states = writer->done = must(malloc(window * sizeof *writer->done));
    map.state_bytes = sizeof *writer->done;
    writer->states = must(malloc(window * (size_t)map.width * sizeof *writer->states));
    if (writer->rule == CLOSE)
        writer->groups = must(malloc(window * (size_t)map.width * sizeof *writer->groups));
    if (map.gather && !is_extreme(writer->reduction))
        writer->is_taken = must(calloc((size_t)map.request->values.shape[0] + 1, sizeof(bool)));
    for (; writer->first_segment < map.segment_count; writer->first_segment += (int64_t)window) {
        const int64_t count = MIN((int64_t)window, map.segment_count - writer->first_segment);
        measure_segments(&map, writer->first_segment, count, writer->lengths);
        memset(writer->done, 0, (size_t)count * sizeof *writer->done);
        memset(writer->states, 0, (size_t)(count * map.width) * sizeof *writer->states);
        visit_runs(&map, writer->first_segment, writer->first_segment + count,
                   writer->rule == THINNED && !map.gather ? thin_out_runs : write_runs, writer);
    }
    free(writer->is_taken);
    free(writer->groups);
    free(writer->states);
    free(writer->done);
    free(writer->lengths);
}

/* A byte of random bits for each, since drawing takes longer than storing. */
ALWAYS_INLINE void write_choices(const segsum_tensor *tensor, int64_t count, const int64_t *choices,
                                 uint64_t mask, random_stream *random) {
    enum { AT_ONCE = sizeof(uint64_t) };
    int64_t i = 0;
    for (; i + AT_ONCE <= count; i += AT_ONCE) {
        const uint64_t bits = random_next(random);
        for (int byte = 0; byte < AT_ONCE; byte++)
            set_bits(tensor, i + byte, choices[bits >> 8 * byte & mask]);
    }
    for (; i < count; i++)
        set_bits(tensor, i, choices[random_next(random) & mask]);
}

/* So many bits' worth of whole numbers, from `lowest` up and skipping 0. */
static void write_evenly(value_writer *writer, const segsum_tensor *whole, int lowest,
                         int bit_count) {
    int64_t choices[1 << CHAR_BIT];
    for (int i = 0; i < 1 << bit_count; i++)
        choices[i] = writer->bits_of[lowest + i + (lowest + i >= 0)];
    random_stream random = writer->random;
    segsum_tensor tensor = bare_tensor(whole);
    WITH_CONSTANT_DTYPE(tensor, write_choices(&tensor, tensor_count(whole), choices,
                                              (1U << bit_count) - 1, &random));
    writer->random = random;
}

static void write_table(value_writer *writer, const segment_map *map) {
    const segsum_tensor *values = &map->request->values;
    if (is_extreme(writer->reduction))
        write_evenly(writer, values, -192, 8);
    else
        write_evenly(writer, values, -LARGEST_TERM, 3);
    /* With more terms than rows, a row is in many bags and cannot be made to suit one. */
    const bool suits_bags = writer->rule != ANY_SMALL && count_terms(map) <= values->shape[0];
    if (map->weights)
        write_evenly(writer, map->weights, -1, suits_bags ? 1 : 2);
    if (suits_bags)
        write_by_segment(writer, *map);
}

static column_rule rule_for(const segment_map *map, uint32_t flags) {
    const segsum_dtype dtype = map->request->values.dtype;
    if (is_extreme(map->request->reduction))
        return ONE_EXTREME;
    if (dtype_is_half(dtype))
        return (flags & SEGSUM_NARROW_ACCUMULATOR) || count_passes(map) > 1 ? SPARSE : CANCELLING;
    const bool may_round = dtype_is_float(dtype) && dtype_of(dtype)->precision <= FLT_MANT_DIG;
    return may_round && count_terms(map) > DENSE_TERMS && find_longest_segment(map) > DENSE_TERMS
               ? THINNED
               : ANY_SMALL;
}

void write_exact_values(const segsum_request *request, const segsum_tensor *output, uint32_t flags,
                        uint64_t seed) {
    const segment_map map = map_segments(request, output);
    int64_t bits[2 * LARGEST_NUMBER + 1];
    for (int i = 0; i < (int)COUNT_OF(bits); i++)
        bits[i] = bits_of_integer(request->values.dtype, i - LARGEST_NUMBER);
    value_writer writer = {bare_tensor(&request->values),
                           request->reduction,
                           map.width,
                           .random = {seed},
                           .rule = rule_for(&map, flags),
                           .bits_of = bits + LARGEST_NUMBER,
                           .map = &map};
    if (map.gather) {
        write_table(&writer, &map);
        return;
    }
    /* Thinning starts from these, and rows that are dropped belong to no segment. */
    if (writer.rule == ANY_SMALL || writer.rule == THINNED || map.kind == BY_UNSORTED_IDS)
        write_evenly(&writer, &request->values, 0, 2);
    if (writer.rule != ANY_SMALL)
        write_by_segment(&writer, map);
}

void write_close_values(const segsum_request *request, const segsum_tensor *output) {
    const segment_map map = map_segments(request, output);
    value_writer writer = {bare_tensor(&request->values), request->reduction, map.width,
                           .rule = CLOSE, .map = &map};
    write_by_segment(&writer, map);
}
