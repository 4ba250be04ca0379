#include "core/names.h"

#include <string.h>

static const char *const kernels[] = {
    [SEGSUM_RAGGED] = "ragged",
    [SEGSUM_SORTED] = "sorted",
    [SEGSUM_SORTED_NO_GAPS] = "sorted-no-gaps",
    [SEGSUM_UNSORTED] = "unsorted",
    [SEGSUM_AXIS] = "axis",
};

static const char *const statuses[] = {
    [SEGSUM_OK] = "ok",
    [SEGSUM_UNAVAILABLE] = "unavailable",
    [SEGSUM_UNSUPPORTED] = "unsupported",
    [SEGSUM_INVALID_INDEX] = "invalid_index",
    [SEGSUM_DEVICE_FAULT] = "device_fault",
    [SEGSUM_OUT_OF_MEMORY] = "out_of_memory",
    [SEGSUM_BAD_OPTION] = "bad_option",
    [SEGSUM_TOO_MUCH_WORK] = "too_much_work",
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

const char *segsum_status_name(segsum_status status) {
    return name_of(statuses, COUNT_OF(statuses), (uint32_t)status);
}

const char *kernel_name(segsum_kernel kernel) {
    return name_of(kernels, COUNT_OF(kernels), kernel);
}

segsum_status operator_error_named(const char *name) {
    for (segsum_status status = SEGSUM_BAD_DTYPE; status <= SEGSUM_TOO_LARGE; status++)
        if (strcmp(statuses[status], name) == 0)
            return status;
    return 0;
}
