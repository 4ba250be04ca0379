/* Mistakes in what a mean is divided by, and when. */
#include "variant.h"

/* Each tile finishes its own part, and a short part then counts as much as a long one. */
static double average_the_tiles(const operands *call, int64_t column, int64_t begin, int64_t end) {
    double total = 0, tile_count = 0;
    for (int64_t first = begin; first < end; first += TILE, tile_count++)
        total += right_mean(call, column, first, MIN(first + TILE, end));
    return total / tile_count;
}
const variant averages_means = {.mean = average_the_tiles, .reductions = SEGSUM_MEAN};

/* The count is the sum of a column of ones, in the values' dtype, where it stalls. */
static double divide_by_half_count(const operands *call, int64_t column, int64_t begin,
                                   int64_t end) {
    double count = 0;
    for (int64_t term = begin; term < end; term++)
        count = right_round(call, count + 1);
    return right_fold(call, column, begin, end) / count;
}
const variant counts_in_half = {
    .mean = divide_by_half_count, .dtypes = SEGSUM_FLOAT16, .reductions = SEGSUM_MEAN};

/* The lanes past the end of a long segment add zeros, but they are counted. */
static double divide_by_padded_count(const operands *call, int64_t column, int64_t begin,
                                     int64_t end) {
    const int64_t count = end - begin;
    return right_fold(call, column, begin, end) /
           (double)(count > LANES ? roundup(count, LANES) : count);
}
const variant counts_padding = {.mean = divide_by_padded_count, .reductions = SEGSUM_MEAN};

/* The sum's kernel, and then a division of its output. A float16 ends at 65,504. */
static double divide_stored_sum(const operands *call, int64_t column, int64_t begin, int64_t end) {
    return right_round(call, right_fold(call, column, begin, end)) / (double)(end - begin);
}
const variant divides_after_rounding = {
    .mean = divide_stored_sum, .dtypes = SEGSUM_FLOAT16, .reductions = SEGSUM_MEAN};
