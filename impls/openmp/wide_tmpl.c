/* Rows whose sums do not fit in registers, and stay in the first cache instead. Nothing here reads
 * or writes past a row, so the end of a buffer is summed this way too. */
#include "segments.h"

enum { MAX_WIDTH = WIDE_ROW_BYTES / SEGSUM_VALUE_SIZE };

/* `count` rows that lie `stride` values apart. */
typedef struct {
    const segsum_value *values;
    int count;
    int64_t stride;
} row_group;

ALWAYS_INLINE void add_vector(segsum_value *sums, row_group rows, int64_t column) {
    vector sum = load(rows.values + column);
    for (int row = 1; row < rows.count; row++)
        sum += load(rows.values + row * rows.stride + column);
    store(sums + column, load(sums + column) + sum);
}

ALWAYS_INLINE void prefetch_line(row_group rows, int64_t column, int64_t bytes_ahead) {
    for (int row = 0; row < rows.count; row++)
        prefetch(rows.values + row * rows.stride + column, bytes_ahead);
}

ALWAYS_INLINE void add_rows(segsum_value *sums, row_group rows, int64_t columns,
                            int64_t bytes_ahead) {
    int64_t column = 0;
    for (; column + LINE_WIDTH <= columns; column += LINE_WIDTH) {
        prefetch_line(rows, column, bytes_ahead);
        for (int i = 0; i < LINE_WIDTH; i += LANES)
            add_vector(sums, rows, column + i);
    }
    if (column < columns)
        prefetch_line(rows, column, bytes_ahead);
    for (; column + LANES <= columns; column += LANES)
        add_vector(sums, rows, column);
    for (int i = 0; i < LANES - 1 && column < columns; i++, column++) {
        segsum_value sum = rows.values[column];
        for (int row = 1; row < rows.count; row++)
            sum += rows.values[row * rows.stride + column];
        sums[column] += sum;
    }
}

static_assert(BLOCK_ADDITIONS * WIDE_ROW_BYTES >= STREAM_COUNT * STREAM_BYTES,
              "a block of wide rows that is too long to add one by one must make streams");

static bool makes_streams(int64_t count, int64_t width) {
    return count / STREAM_COUNT * width * SEGSUM_VALUE_SIZE >= STREAM_BYTES;
}

void TIERED(sum_block)(segsum_value *sums, const segsum_value *values, int64_t count, int64_t width,
                       int64_t columns) {
    const int64_t share = makes_streams(count, width) ? count / STREAM_COUNT : 0;
    const int64_t ahead = streaming_distance(STREAM_PREFETCH_BYTES);
    memset(sums, 0, (size_t)columns * sizeof *sums);
    for (int64_t row = 0; row < share; row++) {
        const row_group rows = {values + row * width, STREAM_COUNT, share * width};
        add_rows(sums, rows, columns, ahead);
    }
    for (int64_t row = share * STREAM_COUNT; row < count; row++)
        add_rows(sums, (row_group){values + row * width, 1}, columns, PREFETCH_BYTES);
}

/* Halving adds only the logarithm of the count to a block's error. */
static void sum_by_halves(segsum_value *sums, const segsum_value *values, int64_t count,
                          int64_t width) {
    if (count <= (makes_streams(count, width) ? BLOCK_ROWS : BLOCK_ADDITIONS)) {
        TIERED(sum_block)(sums, values, count, width, width);
        return;
    }
    _Alignas(VECTOR_BYTES) segsum_value second[MAX_WIDTH];
    sum_by_halves(sums, values, count / 2, width);
    sum_by_halves(second, values + count / 2 * width, count - count / 2, width);
    for (int64_t column = 0; column < width; column++)
        sums[column] += second[column];
}

/* Many narrow rows are summed as fewer wide ones. That leaves one wide row, which is folded in half
 * until it is narrow again. */
static void sum_folded(segsum_value *sums, const segsum_value *values, int64_t count,
                       int64_t width) {
    int64_t wide = width;
    while (2 * wide <= smaller(MAX_WIDTH, count * width / FOLDED_ROWS))
        wide *= 2;
    const int64_t wide_count = count * width / wide, rest = count * width % wide;

    _Alignas(VECTOR_BYTES) segsum_value row[MAX_WIDTH];
    sum_by_halves(row, values, wide_count, wide);
    add_rows(row, (row_group){values + wide_count * wide, 1}, rest, PREFETCH_BYTES);
    for (wide /= 2; wide >= width; wide /= 2)
        for (int64_t column = 0; column < wide; column++)
            row[column] += row[wide + column];
    memcpy(sums, row, (size_t)width * sizeof *sums);
}

void TIERED(sum_segment)(segsum_value *sums, const segsum_value *values, int64_t count,
                         int64_t width) {
    if (count <= BLOCK_ADDITIONS)
        TIERED(sum_block)(sums, values, count, width, width);
    else
        sum_folded(sums, values, count, width);
}
