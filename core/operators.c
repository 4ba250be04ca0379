#include "core/operators.h"

#include "core/dtypes.h"

#include <string.h>

// clang-format off
static const operator_facts operators[] = {
    [SEGSUM_REDUCE_SUBARRAYS_SUM] = {"reduce_subarrays_sum", {"values", "row_splits"}, SEGSUM_RAGGED, .ignores_indices_without_rows = true},
    [SEGSUM_RAGGED_SUM] = {"ragged_sum", {"values", "row_splits"}, SEGSUM_RAGGED},
    [SEGSUM_SEGMENT_SUM] = {"segment_sum", {"values", "segment_ids"}, SEGSUM_SORTED_NO_GAPS, .needs_rows = true},
    [SEGSUM_SORTED_SEGMENT_SUM] = {"sorted_segment_sum", {"values", "segment_ids"}, SEGSUM_SORTED, OPTIONAL},
    [SEGSUM_UNSORTED_SEGMENT_SUM] = {"unsorted_segment_sum", {"values", "segment_ids"}, SEGSUM_UNSORTED, REQUIRED},
    [SEGSUM_REDUCE_SUM] = {"reduce_sum", {"values"}, SEGSUM_AXIS},
    [SEGSUM_RAGGED_REDUCE] = {"ragged_reduce", {"values", "row_splits"}, SEGSUM_RAGGED, NOT_TAKEN, ALL_REDUCTIONS},
    [SEGSUM_SORTED_SEGMENT_REDUCE] = {"sorted_segment_reduce", {"values", "segment_ids"}, SEGSUM_SORTED, OPTIONAL, ALL_REDUCTIONS},
    [SEGSUM_UNSORTED_SEGMENT_REDUCE] = {"unsorted_segment_reduce", {"values", "segment_ids"}, SEGSUM_UNSORTED, REQUIRED, ALL_REDUCTIONS},
    [SEGSUM_AXIS_REDUCE] = {"axis_reduce", {"values"}, SEGSUM_AXIS, NOT_TAKEN, ALL_REDUCTIONS},
    [SEGSUM_EMBEDDING_BAG] = {"embedding_bag", {"values", "row_splits", "gather", "weights"}, SEGSUM_BAG, NOT_TAKEN, ALL_REDUCTIONS & ~SEGSUM_MIN},
};
// clang-format on

bool operator_exists(segsum_operator op) {
    return op > 0 && op < COUNT_OF(operators);
}

const operator_facts *operator_of(segsum_operator op) {
    return &operators[op];
}

const char *segsum_operator_name(segsum_operator op) {
    return operator_exists(op) ? operators[op].name : "unknown";
}

segsum_operator operator_named(const char *name) {
    for (segsum_operator op = 1; operator_exists(op); op++)
        if (strcmp(operators[op].name, name) == 0)
            return op;
    return 0;
}

segsum_operator operator_generalised(segsum_operator op) {
    const operator_facts *facts = &operators[op];
    if (facts->ignores_indices_without_rows || facts->needs_rows)
        return 0;
    for (segsum_operator other = 1; operator_exists(other); other++)
        if (operators[other].reductions && operators[other].kernel == facts->kernel)
            return other;
    return 0;
}

bool call_exists(segsum_kernel kernel, segsum_dtype dtype, segsum_reduction reduction) {
    if (!dtype_is_float(dtype) && (reduction == SEGSUM_MEAN || kernel == SEGSUM_BAG))
        return false;
    for (segsum_operator op = 1; operator_exists(op); op++)
        if (operators[op].kernel == kernel &&
            (reduction_or_sum(operators[op].reductions) & reduction_or_sum(reduction)))
            return true;
    return false;
}
