/* The sum over consecutive rows that ragged, sorted and axis share. */
#ifndef SERIAL_SEGMENT_H
#define SERIAL_SEGMENT_H

#include <segsum/plugin.h>
#include <segsum/sdk/total.h>
#include <string.h>

/* Wide rows are summed a strip at a time, so that the totals fit on the stack. */
enum { STRIP_WIDTH = 256 };

static inline segsum_value sum_values(const segsum_value *values, int64_t count) {
    segsum_total total = {0};
    for (int64_t i = 0; i < count; i++)
        segsum_total_add(&total, values[i]);
    return segsum_total_value(total);
}

/* Writes the sum of rows [begin, end) to output row `segment`. */
static inline void sum_segment(const segsum_call *call, int64_t segment, int64_t begin,
                               int64_t end) {
    const int64_t width = call->width;
    const segsum_value *values = segsum_address(call->values);
    segsum_value *output = segsum_address(call->output);

    if (width == 1) {
        output[segment] = sum_values(values + begin, end - begin);
        return;
    }
    for (int64_t left = 0; left < width; left += STRIP_WIDTH) {
        const int64_t columns = width - left < STRIP_WIDTH ? width - left : STRIP_WIDTH;
        segsum_total totals[STRIP_WIDTH];
        memset(totals, 0, (size_t)columns * sizeof *totals);
        for (int64_t row = begin; row < end; row++)
            for (int64_t column = 0; column < columns; column++)
                segsum_total_add(&totals[column], values[row * width + left + column]);
        for (int64_t column = 0; column < columns; column++)
            output[segment * width + left + column] = segsum_total_value(totals[column]);
    }
}

#endif
