#include "core/names.h"

#include <string.h>

static const char *const dtypes[] = {
    [SEGSUM_INT32] = "int32",
    [SEGSUM_INT64] = "int64",
    [SEGSUM_FLOAT32] = "float32",
    [SEGSUM_FLOAT64] = "float64",
};

static const char *const kernels[] = {
    [SEGSUM_RAGGED] = "ragged",
    [SEGSUM_SORTED] = "sorted",
    [SEGSUM_SORTED_NO_GAPS] = "sorted-no-gaps",
    [SEGSUM_UNSORTED] = "unsorted",
    [SEGSUM_AXIS] = "axis",
};

static const char *const operators[] = {
    [SEGSUM_REDUCE_SUBARRAYS_SUM] = "reduce_subarrays_sum",
    [SEGSUM_RAGGED_SUM] = "ragged_sum",
    [SEGSUM_SEGMENT_SUM] = "segment_sum",
    [SEGSUM_SORTED_SEGMENT_SUM] = "sorted_segment_sum",
    [SEGSUM_UNSORTED_SEGMENT_SUM] = "unsorted_segment_sum",
    [SEGSUM_REDUCE_SUM] = "reduce_sum",
};

static const char *const statuses[] = {
    [SEGSUM_OK] = "ok",
    [SEGSUM_UNAVAILABLE] = "unavailable",
    [SEGSUM_UNSUPPORTED] = "unsupported",
    [SEGSUM_INVALID_INDEX] = "invalid_index",
    [SEGSUM_DEVICE_FAULT] = "device_fault",
    [SEGSUM_OUT_OF_MEMORY] = "out_of_memory",
    [SEGSUM_BAD_OPTION] = "bad_option",
    [SEGSUM_BAD_DTYPE] = "bad_dtype",
    [SEGSUM_BAD_RANK] = "bad_rank",
    [SEGSUM_BAD_ARGUMENT] = "bad_argument",
    [SEGSUM_BAD_AXIS] = "bad_axis",
    [SEGSUM_LENGTH_MISMATCH] = "length_mismatch",
    [SEGSUM_EMPTY_INPUT] = "empty_input",
    [SEGSUM_SPLITS_START] = "splits_start",
    [SEGSUM_SPLITS_DECREASE] = "splits_decrease",
    [SEGSUM_SPLITS_END] = "splits_end",
    [SEGSUM_ID_NEGATIVE] = "id_negative",
    [SEGSUM_ID_DECREASE] = "id_decrease",
    [SEGSUM_ID_GAP] = "id_gap",
    [SEGSUM_ID_RANGE] = "id_range",
    [SEGSUM_TOO_LARGE] = "too_large",
    [SEGSUM_BAD_PLUGIN] = "bad_plugin",
    [SEGSUM_ROW_RANGE] = "row_range",
};

static const char *name_of(const char *const *names, size_t count, uint32_t value) {
    return value < count && names[value] ? names[value] : "unknown";
}

static uint32_t value_of(const char *const *names, size_t count, const char *name) {
    for (uint32_t value = 0; value < count; value++)
        if (names[value] && strcmp(names[value], name) == 0)
            return value;
    return 0;
}

const char *segsum_status_name(segsum_status status) {
    return name_of(statuses, COUNT_OF(statuses), (uint32_t)status);
}

const char *segsum_dtype_name(segsum_dtype dtype) {
    return name_of(dtypes, COUNT_OF(dtypes), dtype);
}

const char *segsum_operator_name(segsum_operator op) {
    return name_of(operators, COUNT_OF(operators), op);
}

const char *kernel_name(segsum_kernel kernel) {
    return name_of(kernels, COUNT_OF(kernels), kernel);
}

segsum_dtype dtype_named(const char *name) {
    return value_of(dtypes, COUNT_OF(dtypes), name);
}

segsum_operator operator_named(const char *name) {
    return value_of(operators, COUNT_OF(operators), name);
}

segsum_status operator_error_named(const char *name) {
    const segsum_status status = (segsum_status)value_of(statuses, COUNT_OF(statuses), name);
    return status >= SEGSUM_BAD_DTYPE && status <= SEGSUM_TOO_LARGE ? status : 0;
}

const char *indices_name(segsum_operator op) {
    if (op == SEGSUM_REDUCE_SUM)
        return NULL;
    return op == SEGSUM_REDUCE_SUBARRAYS_SUM || op == SEGSUM_RAGGED_SUM ? "row_splits"
                                                                        : "segment_ids";
}
