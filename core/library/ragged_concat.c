#include "core/library/arguments.h"
#include "core/library/ragged.h"
#include "core/tensor.h"

#include <inttypes.h>
#include <string.h>

static segsum_status check_part(const segsum_ragged *const *parts, size_t index, int32_t axis,
                                segsum_error *error) {
    if (!parts[index])
        return REFUSE(error, SEGSUM_BAD_ARGUMENT, "part %zu is NULL", index);
    const segsum_tensor *values = &parts[index]->values, *first = &parts[0]->values;
    if (values->dtype != first->dtype)
        return REFUSE(error, SEGSUM_BAD_DTYPE, "part %zu is %s but part 0 is %s", index,
                      segsum_dtype_name(values->dtype), segsum_dtype_name(first->dtype));
    if (values->rank != first->rank || memcmp(values->shape + 1, first->shape + 1,
                                              (size_t)(first->rank - 1) * sizeof(int64_t)) != 0)
        return REFUSE(error, SEGSUM_LENGTH_MISMATCH,
                      "part %zu has inner shape %s but part 0 has %s", index,
                      format_shape(values->shape + 1, values->rank - 1).text,
                      format_shape(first->shape + 1, first->rank - 1).text);
    if (axis == 1 && parts[index]->length != parts[0]->length)
        return REFUSE(error, SEGSUM_LENGTH_MISMATCH,
                      "part %zu has %" PRId64 " rows but part 0 has %" PRId64, index,
                      parts[index]->length, parts[0]->length);
    return ragged_scan(parts[index], error);
}

static segsum_status allocate_joined(const segsum_ragged *const *parts, size_t part_count,
                                     int32_t axis, segsum_ragged **joined, segsum_error *error) {
    segsum_tensor shape = parts[0]->values;
    int64_t length = parts[0]->length;
    for (size_t i = 1; i < part_count; i++)
        if (__builtin_add_overflow(shape.shape[0], parts[i]->values.shape[0], &shape.shape[0]) ||
            __builtin_add_overflow(length, axis == 0 ? parts[i]->length : 0, &length))
            return REFUSE(error, SEGSUM_TOO_LARGE, "the size overflows at part %zu", i);
    return ragged_allocate(&shape, length, joined, error);
}

/* Copies values[begin, end) of a part to `position`, and gives the position after them. */
static int64_t append(segsum_ragged *joined, int64_t position, const segsum_ragged *part,
                      int64_t begin, int64_t end, size_t item_bytes) {
    if (end > begin && item_bytes > 0)
        memcpy((char *)joined->values.data + (size_t)position * item_bytes,
               (const char *)part->values.data + (size_t)begin * item_bytes,
               (size_t)(end - begin) * item_bytes);
    return position + (end - begin);
}

static void append_rows(const segsum_ragged *const *parts, size_t part_count,
                        segsum_ragged *joined) {
    const size_t item_bytes = ragged_item_bytes(joined);
    int64_t position = 0, *split = joined->splits;
    for (size_t i = 0; i < part_count; i++) {
        for (int64_t row = 0; row < parts[i]->length; row++)
            *split++ = position + parts[i]->splits[row];
        position = append(joined, position, parts[i], 0, parts[i]->values.shape[0], item_bytes);
    }
    *split = position;
}

static void join_rows(const segsum_ragged *const *parts, size_t part_count, segsum_ragged *joined) {
    const size_t item_bytes = ragged_item_bytes(joined);
    int64_t position = 0;
    for (int64_t row = 0; row < joined->length; row++) {
        joined->splits[row] = position;
        for (size_t i = 0; i < part_count; i++)
            position = append(joined, position, parts[i], parts[i]->splits[row],
                              parts[i]->splits[row + 1], item_bytes);
    }
    joined->splits[joined->length] = position;
}

segsum_status segsum_ragged_concat(const segsum_ragged *const *parts, size_t part_count,
                                   int32_t axis, segsum_ragged **joined, segsum_error *error) {
    error = ERROR_OR_SCRATCH(error);
    REQUIRE(joined);
    *joined = NULL;
    if (axis != 0 && axis != 1)
        return REFUSE(error, SEGSUM_BAD_AXIS, "concat takes axis 0 or 1, not %d", axis);
    if (part_count == 0)
        return REFUSE(error, SEGSUM_EMPTY_INPUT, "concat needs at least one part");
    REQUIRE(parts);
    for (size_t i = 0; i < part_count; i++)
        TRY(check_part(parts, i, axis, error));
    TRY(allocate_joined(parts, part_count, axis, joined, error));
    (axis == 0 ? append_rows : join_rows)(parts, part_count, *joined);
    return SEGSUM_OK;
}
