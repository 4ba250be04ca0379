/* The right kernel. Its steps call one another through `steps`, so that any one can be replaced. */
#include "variant.h"

#include <string.h>

static variant steps;

static bool splits_are_valid(const operands *call) {
    for (int64_t segment = 0; segment < call->segment_count; segment++)
        if (call->indices[segment + 1] < call->indices[segment])
            return false;
    return call->indices[0] == 0 && call->indices[call->segment_count] == call->row_count;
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
    if (call->kernel == SEGSUM_RAGGED)
        return splits_are_valid(call);
    for (int64_t row = 0; row < call->row_count; row++)
        if (!id_is_valid(call, row))
            return false;
    return true;
}

static int64_t right_read_id(const operands *call, int64_t row) {
    return call->indices[row];
}

float right_sum(const float *values, int64_t count) {
    double total = 0;
    for (int64_t i = 0; i < count; i++)
        total += values[i];
    return (float)total;
}

void right_store_segment(const operands *call, int64_t segment, int64_t begin, int64_t end) {
    call->output[segment] = steps.sum(call->values + begin, end - begin);
}

static void sum_contiguous(const operands *call) {
    int64_t end = 0;
    for (int64_t segment = 0; segment < call->segment_count; segment++) {
        const int64_t begin = end;
        if (call->kernel == SEGSUM_RAGGED)
            end = call->indices[segment + 1];
        else
            while (end < call->row_count && steps.read_id(call, end) == segment)
                end++;
        steps.store_segment(call, segment, begin, end);
    }
}

static size_t right_workspace_size(int64_t segment_count) {
    return (size_t)segment_count * sizeof(double);
}

static void right_clear_totals(const operands *call) {
    memset(call->totals, 0, right_workspace_size(call->segment_count));
}

void right_scatter(const operands *call) {
    for (int64_t row = 0; row < call->row_count; row++) {
        const int64_t id = steps.read_id(call, row);
        if (id >= 0)
            call->totals[id] += call->values[row];
    }
}

static void sum_unsorted(const operands *call) {
    steps.clear_totals(call);
    steps.scatter(call);
    for (int64_t segment = 0; segment < call->segment_count; segment++)
        call->output[segment] = (float)call->totals[segment];
}

segsum_status right_run(const operands *call) {
    if (!steps.indices_are_valid(call))
        return SEGSUM_INVALID_INDEX;
    (call->kernel == SEGSUM_UNSORTED ? sum_unsorted : sum_contiguous)(call);
    return SEGSUM_OK;
}

#define CHOOSE(step) (steps.step = chosen->step ? chosen->step : right_##step)

const variant *kernel_assemble(const variant *chosen) {
    CHOOSE(run);
    CHOOSE(indices_are_valid);
    CHOOSE(store_segment);
    CHOOSE(sum);
    CHOOSE(read_id);
    CHOOSE(clear_totals);
    CHOOSE(scatter);
    CHOOSE(workspace_size);
    return &steps;
}
