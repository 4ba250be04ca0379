/* The reduction of one segment, which every kernel but unsorted shares. */
#ifndef SERIAL_SEGMENT_H
#define SERIAL_SEGMENT_H

#include <segsum/sdk/index.h>
#include <segsum/sdk/reduction.h>

/* Wide rows are reduced a strip at a time, so that the totals fit on the stack. */
enum { STRIP_WIDTH = 256 };

static inline stored reduce_values(reduction_rule rule, const stored *values, int64_t count) {
    running_total total = total_start();
    for (int64_t i = 0; i < count; i++)
        total_add(&total, lift(rule, values[i]));
    return finish(rule, total_result(total), count);
}

/* Writes output row `segment` from terms [begin, end). Term i is row i, or row gather[i] if there
 * is a gather, times weights[i] if there are weights. Returns false for a bad gather[i]. */
static inline bool reduce_terms(const segsum_call *call, const int64_t *gather,
                                const stored *weights, int64_t segment, int64_t begin,
                                int64_t end) {
    const reduction_rule rule = rule_of(call);
    const int64_t width = call->width;
    const stored *values = segsum_address(call->values);
    stored *output = (stored *)segsum_address(call->output) + segment * width;

    for (int64_t left = 0; left < width; left += STRIP_WIDTH) {
        const int64_t columns = width - left < STRIP_WIDTH ? width - left : STRIP_WIDTH;
        running_total totals[STRIP_WIDTH];
        for (int64_t column = 0; column < columns; column++)
            totals[column] = total_start();
        for (int64_t term = begin; term < end; term++) {
            const int64_t index = gather ? segsum_read_once(gather[term]) : term;
            if (gather && (index < 0 || index >= call->row_count))
                return false;
            const stored *row = values + index * width + left;
            const partial weight = weights ? lift(rule, weights[term]) : 1;
            for (int64_t column = 0; column < columns; column++)
                total_add(&totals[column], weight * lift(rule, row[column]));
        }
        for (int64_t column = 0; column < columns; column++)
            output[left + column] = finish(rule, total_result(totals[column]), end - begin);
    }
    return true;
}

/* Writes output row `segment` from rows [begin, end). */
static inline void reduce_segment(const segsum_call *call, int64_t segment, int64_t begin,
                                  int64_t end) {
    const stored *values = segsum_address(call->values);
    stored *output = segsum_address(call->output);
    if (call->width == 1)
        output[segment] = reduce_values(rule_of(call), values + begin, end - begin);
    else
        reduce_terms(call, NULL, NULL, segment, begin, end);
}

#endif
