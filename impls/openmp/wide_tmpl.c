/* Rows whose sums do not fit in registers. The sums stay in the first cache instead, and take
 * STREAM_COUNT rows for each time that they are loaded and stored. Nothing here reads or writes
 * past a row, so the end of a buffer is summed this way too. */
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

/* A group takes one row from each share of the block, if the shares are long enough to be streams.
 * Otherwise it takes neighbours, and the block is one stream with those before and after it. */
void TIERED(sum_block)(segsum_value *sums, const segsum_value *values, int64_t count, int64_t width,
                       int64_t columns) {
    const int64_t share = count / STREAM_COUNT, row_bytes = width * SEGSUM_VALUE_SIZE;
    const bool is_streamed = larger(share, 1) * row_bytes >= STREAM_BYTES;
    const int64_t stride = is_streamed ? share * width : width;
    const int64_t step = is_streamed ? width : STREAM_COUNT * width;
    const int64_t bytes_ahead =
        is_streamed ? STREAM_PREFETCH_BYTES : larger(PREFETCH_BYTES, STREAM_COUNT * row_bytes);

    memset(sums, 0, (size_t)columns * sizeof *sums);
    for (int64_t i = 0; i < share; i++)
        add_rows(sums, (row_group){values + i * step, STREAM_COUNT, stride}, columns, bytes_ahead);
    for (int64_t row = share * STREAM_COUNT; row < count; row++)
        add_rows(sums, (row_group){values + row * width, 1}, columns, bytes_ahead);
}

/* Halving adds only the logarithm of the count to a block's error. */
static void sum_by_halves(segsum_value *sums, const segsum_value *values, int64_t count,
                          int64_t width) {
    if (count <= BLOCK_ROWS) {
        TIERED(sum_block)(sums, values, count, width, width);
        return;
    }
    segsum_value second[MAX_WIDTH];
    sum_by_halves(sums, values, count / 2, width);
    sum_by_halves(second, values + count / 2 * width, count - count / 2, width);
    for (int64_t column = 0; column < width; column++)
        sums[column] += second[column];
}

/* Many narrow rows are fewer wide ones, each of whole lines; and their sum is a few narrow rows. */
void TIERED(sum_segment)(segsum_value *sums, const segsum_value *values, int64_t count,
                         int64_t width) {
    const int64_t folded_width = FOLDED_ROWS * width;
    if (count <= BLOCK_ADDITIONS || folded_width > MAX_WIDTH) {
        sum_by_halves(sums, values, count, width);
        return;
    }
    segsum_value folded[MAX_WIDTH];
    const row_group rest = {values + count / FOLDED_ROWS * folded_width, 1};
    sum_by_halves(folded, values, count / FOLDED_ROWS, folded_width);
    add_rows(folded, rest, count % FOLDED_ROWS * width, PREFETCH_BYTES);
    TIERED(sum_block)(sums, folded, FOLDED_ROWS, width, width);
}
