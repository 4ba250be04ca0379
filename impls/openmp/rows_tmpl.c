/* Segments of rows wider than 1, one segment after another. */
#include "segments.h"

/* A vector of columns, down `count` rows. Halving keeps the error to the logarithm of the count. */
static vector sum_down_carefully(const segsum_value *values, int64_t count, int64_t width,
                                 const segsum_value *limit) {
    if (count > BLOCK_ADDITIONS)
        return sum_down_carefully(values, count / 2, width, limit) +
               sum_down_carefully(values + count / 2 * width, count - count / 2, width, limit);
    vector sum = {0};
    for (int64_t row = 0; row < count; row++)
        sum += load_before(values + row * width, limit);
    return sum;
}

/* A row's last vector overshoots into the next row. Those lanes hold nonsense, which is stored only
 * where the next segment will overwrite it. */
void TIERED(sum_narrow_rows)(const tile *segments, int64_t width) {
    const segsum_value *limit = segments->limit;
    segsum_value *output = segments->output, *output_end = output + segments->count * width;

    for (int i = 0; i < segments->count; i++, output += width) {
        const int64_t count = segments->lengths[i];
        const segsum_value *values = segments->values + segments->starts[i] * width;
        const bool is_plain = count <= BLOCK_ADDITIONS && limit - values >= count * width + LANES;
        for (int64_t left = 0; left < width; left += LANES) {
            vector sum = {0};
            if (is_plain) {
                for (int64_t row = 0; row < count; row++) {
                    prefetch(values + row * width + left, PREFETCH_BYTES);
                    sum += load(values + row * width + left);
                }
            } else {
                sum = sum_down_carefully(values + left, count, width, limit);
            }
            if (output_end - output >= left + LANES)
                store(output + left, sum);
            else
                memcpy(output + left, (vector[]){sum}, (size_t)(width - left) * sizeof *output);
        }
    }
}

/* Adds `count` rows, `stride` values apart, to `sums`. */
ALWAYS_INLINE void add_rows(segsum_value *restrict sums, const segsum_value *restrict values,
                            int count, int64_t stride, int64_t columns) {
    for (int64_t column = 0; column < columns; column++) {
        segsum_value sum = values[column];
        for (int row = 1; row < count; row++)
            sum += values[row * stride + column];
        sums[column] += sum;
    }
}

/* Each stream takes a consecutive share of a segment's rows, which makes it as long as can be. */
void TIERED(sum_wide_rows)(const tile *segments, int64_t width, int64_t left, int64_t columns) {
    for (int i = 0; i < segments->count; i++) {
        const int64_t count = segments->lengths[i];
        const int64_t share = count / STREAM_COUNT;
        const segsum_value *values = segments->values + segments->starts[i] * width;
        segsum_value *sums = segments->output + i * width + left;

        memset(sums, 0, (size_t)columns * sizeof *sums);
        for (int64_t row = 0; row < share; row++)
            add_rows(sums, values + row * width + left, STREAM_COUNT, share * width, columns);
        for (int64_t row = share * STREAM_COUNT; row < count; row++)
            add_rows(sums, values + row * width + left, 1, 0, columns);
    }
}
