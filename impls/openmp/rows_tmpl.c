/* Rows of a few vectors at most, whose sums stay in registers.
 *
 * A row's last vector overshoots into the next row. Those lanes sum to nonsense, which is stored
 * only where the next segment will overwrite it. */
#include "segments.h"

enum { MAX_ROW_VECTORS = 8, GROUP_VECTORS = 4 };

/* Loads `reach` values, as many rows to a vector as fit, and sums the rows in the first `count`. */
ALWAYS_INLINE vector sum_within(int32_t reach, const segsum_value *values, int32_t count, int width,
                                int rows_per_vector) {
    const int stride = rows_per_vector * width;
    vector sum = {0};
    for (int32_t at = 0; at < reach; at += GROUP_VECTORS * stride) {
        prefetch_span(values + at, GROUP_VECTORS * VECTOR_BYTES, PREFETCH_BYTES);
        vector group = load_masked(values + at, 0, count - at);
        for (int i = 1; i < GROUP_VECTORS; i++)
            group += load_masked(values + at, i * stride, count - at);
        sum += group;
    }
    for (int rows = rows_per_vector / 2; rows > 0; rows /= 2)
        sum += rotate_down(sum, rows * width);
    return sum;
}

/* A length that most of the tile's segments are within. */
static int64_t usual_length(const tile *segments) {
    int32_t longest = 0;
    for (int i = 0; i < segments->count; i++)
        longest = segments->lengths[i] > longest ? segments->lengths[i] : longest;
    return smaller(longest, 2 * (int64_t)rows_in(segments) / segments->count);
}

/* Rows of one vector at most. Short segments all loop to the same length under a mask, so that the
 * loop's exit is predicted. */
ALWAYS_INLINE void sum_narrow_rows(const tile *segments, int width, int rows_per_vector) {
    const segsum_value *values = segments->values;
    const int64_t room = segments->limit - values - GROUP_VECTORS * LANES;
    const int64_t usual = usual_length(segments);
    const int64_t least_reach = usual <= MASKED_VECTORS * rows_per_vector ? usual * width : 0;
    segsum_value *output = segments->output, *output_end = output + segments->count * width;

    for (int i = 0; output < output_end; i++, output += width) {
        const int64_t start = segments->starts[i], length = segments->lengths[i];
        const int64_t reach = larger(length * width, least_reach);
        if (length > GROUP_VECTORS * BLOCK_ADDITIONS || start * width + reach > room)
            TIERED(sum_segment)(output, values + start * width, length, width);
        else
            store_before(output, output_end,
                         sum_within((int32_t)reach, values + start * width, (int32_t)length * width,
                                    width, rows_per_vector));
    }
}

/* Segments that hold enough work to hide a mispredicted exit. */
ALWAYS_INLINE void sum_vector_rows(const tile *segments, int64_t width, int vector_count) {
    const int64_t room = segments->limit - segments->values - vector_count * LANES;
    const int64_t ahead = streaming_distance(PREFETCH_BYTES);
    segsum_value *output = segments->output, *output_end = output + segments->count * width;

    for (int i = 0; output < output_end; i++, output += width) {
        const int64_t start = segments->starts[i], length = segments->lengths[i];
        const segsum_value *row = segments->values + start * width, *end = row + length * width;
        if (length > BLOCK_ADDITIONS || (start + length) * width > room) {
            TIERED(sum_segment)(output, row, length, width);
            continue;
        }
        vector sums[MAX_ROW_VECTORS] = {0};
        for (; row < end; row += width) {
            prefetch_span(row, vector_count * VECTOR_BYTES, ahead);
            for (int v = 0; v < vector_count; v++)
                sums[v] += load(row + v * LANES);
        }
#pragma GCC unroll 8
        for (int v = 0; v < vector_count; v++)
            store_before(output + v * LANES, output_end, sums[v]);
    }
}

static void sum_each_segment(const tile *segments, int64_t width) {
    for (int i = 0; i < segments->count; i++) {
        const segsum_value *values = segments->values + segments->starts[i] * width;
        TIERED(sum_segment)(segments->output + i * width, values, segments->lengths[i], width);
    }
}

void TIERED(sum_rows)(const tile *segments, int64_t width) {
    if (width == 2)
        sum_narrow_rows(segments, 2, LANES / 2);
    else if (width == 3 && 2 * width <= LANES)
        sum_narrow_rows(segments, 3, 2);
    else if (width == 4 && 2 * width <= LANES)
        sum_narrow_rows(segments, 4, 2);
    else if (width <= LANES && usual_length(segments) <= MASKED_VECTORS)
        sum_narrow_rows(segments, (int)width, 1);
    else if (width <= LANES)
        sum_vector_rows(segments, width, 1);
    else if (width <= 2 * LANES)
        sum_vector_rows(segments, width, 2);
    else if (width <= 4 * LANES)
        sum_vector_rows(segments, width, 4);
    else if (width <= MAX_ROW_VECTORS * LANES)
        sum_vector_rows(segments, width, MAX_ROW_VECTORS);
    else
        sum_each_segment(segments, width);
}
