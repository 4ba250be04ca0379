/* The right kernel: its indices, its segments and its plain sums. */
#include "variant.h"

#include <math.h>
#include <segsum/sdk/dispatch.h>
#include <string.h>

variant steps;

static bool splits_are_valid(const operands *call) {
    for (int64_t segment = 0; segment < call->segment_count; segment++)
        if (call->indices[segment + 1] < call->indices[segment])
            return false;
    return call->indices[0] == 0 && call->indices[call->segment_count] == call->term_count;
}

static bool id_is_valid(const operands *call, int64_t row) {
    const int64_t id = steps.read_id(call, row);
    if (id >= call->segment_count)
        return false;
    if (call->kernel == SEGSUM_UNSORTED)
        return true;
    const int64_t before = row > 0 ? steps.read_id(call, row - 1) : id;
    return id >= 0 && id >= before && (call->kernel == SEGSUM_SORTED || id - before <= 1);
}

bool right_indices_are_valid(const operands *call) {
    if (call->kernel == SEGSUM_AXIS)
        return true;
    if (call->kernel == SEGSUM_RAGGED)
        return splits_are_valid(call);
    if (call->kernel == SEGSUM_BAG)
        return splits_are_valid(call) && steps.gather_is_valid(call);
    for (int64_t row = 0; row < call->row_count; row++)
        if (!id_is_valid(call, row))
            return false;
    return true;
}

static int64_t right_read_id(const operands *call, int64_t row) {
    return call->indices[row];
}

int64_t right_widen(const int32_t *indices, int64_t i, int64_t count) {
    (void)count;
    return indices[i];
}

float right_sum(const float *values, int64_t count) {
    double total = 0;
    for (int64_t i = 0; i < count; i++)
        total += values[i];
    return (float)total;
}

double round_to_bits(double number, int bits) {
    int exponent;
    const double fraction = frexp(number, &exponent);
    return ldexp(rint(ldexp(fraction, bits)), exponent - bits);
}

#define SUM_COLUMN(type, total_type)                                                               \
    do {                                                                                           \
        const type *column = (const type *)call->values + element % call->width;                   \
        total_type total = 0;                                                                      \
        for (int64_t row = begin; row < end; row++)                                                \
            total += column[row * call->width];                                                    \
        ((type *)call->output)[element] = (type)total;                                             \
    } while (0)

void right_store_column(const operands *call, int64_t element, int64_t begin, int64_t end) {
    if (call->dtype == SEGSUM_FLOAT32)
        SUM_COLUMN(float, double);
    else if (call->dtype == SEGSUM_FLOAT64)
        SUM_COLUMN(double, long double);
    else if (call->dtype == SEGSUM_INT64)
        SUM_COLUMN(uint64_t, uint64_t);
    else
        SUM_COLUMN(uint32_t, uint32_t);
}

void right_store_segment(const operands *call, int64_t segment, int64_t begin, int64_t end) {
    const bool is_plain_sum = call->reduction == SEGSUM_SUM && call->kernel != SEGSUM_BAG &&
                              (call->dtype & SEGSUM_FOUR_DTYPES);
    if (is_plain_sum && call->width == 1 && call->dtype == SEGSUM_FLOAT32)
        call->output[segment] = steps.sum(call->values + begin, end - begin);
    else
        for (int64_t column = 0; column < call->width; column++)
            (is_plain_sum ? steps.store_column
                          : reduce_column)(call, segment * call->width + column, begin, end);
}

static void sum_contiguous(const operands *call) {
    int64_t end = 0;
    for (int64_t segment = 0; segment < call->segment_count; segment++) {
        const int64_t begin = end;
        if (call->kernel & (SEGSUM_RAGGED | SEGSUM_BAG))
            end = call->indices[segment + 1];
        else if (call->kernel == SEGSUM_AXIS)
            end += call->row_count / call->segment_count;
        else
            while (end < call->row_count && steps.read_id(call, end) == segment)
                end++;
        steps.store_segment(call, segment, begin, end);
    }
}

static size_t right_workspace_size(int64_t output_count) {
    return (size_t)output_count * sizeof(double);
}

static void right_clear_totals(const operands *call) {
    memset(call->totals, 0, right_workspace_size(call->segment_count * call->width));
}

void right_scatter(const operands *call) {
    for (int64_t row = 0; row < call->row_count; row++) {
        const int64_t id = steps.read_id(call, row);
        for (int64_t column = 0; column < call->width && id >= 0; column++)
            call->totals[id * call->width + column] += call->values[row * call->width + column];
    }
}

static void sum_unsorted(const operands *call) {
    steps.clear_totals(call);
    steps.scatter(call);
    for (int64_t i = 0; i < call->segment_count * call->width; i++)
        call->output[i] = (float)call->totals[i];
}

segsum_status right_run(const operands *call) {
    if (!steps.indices_are_valid(call))
        return SEGSUM_INVALID_INDEX;
    (call->kernel == SEGSUM_UNSORTED ? sum_unsorted : sum_contiguous)(call);
    return SEGSUM_OK;
}

#define CHOOSE(step) (steps.step = chosen->step ? chosen->step : right_##step)

void kernel_assemble(const variant *chosen) {
    CHOOSE(run);
    CHOOSE(indices_are_valid);
    CHOOSE(store_segment);
    CHOOSE(sum);
    CHOOSE(store_column);
    CHOOSE(read_id);
    CHOOSE(clear_totals);
    CHOOSE(scatter);
    CHOOSE(workspace_size);
    CHOOSE(widen);
    CHOOSE(gather_is_valid);
    CHOOSE(read_term);
    CHOOSE(identity);
    CHOOSE(combine);
    CHOOSE(fold);
    CHOOSE(mean);
    CHOOSE(if_empty);
    CHOOSE(round);
}
