#include "core/row_lengths.h"

#include "core/error.h"
#include "core/tensor.h"

#include <inttypes.h>

segsum_status row_lengths_scan(const segsum_tensor *row_lengths, int64_t total,
                               segsum_error *error) {
    int64_t left = total;
    for (int64_t row = 0; row < row_lengths->shape[0]; row++) {
        const int64_t length = tensor_index_at(row_lengths, row);
        if (length < 0)
            return REFUSE_AT(error, SEGSUM_BAD_ARGUMENT, row,
                             "row_lengths[%" PRId64 "] is negative: %" PRId64, row, length);
        if (length > left)
            return REFUSE_AT(error, SEGSUM_LENGTH_MISMATCH, row,
                             "row_lengths[%" PRId64 "] is %" PRId64 " but values has only %" PRId64
                             " rows left",
                             row, length, left);
        left -= length;
    }
    if (left > 0)
        return REFUSE(error, SEGSUM_LENGTH_MISMATCH,
                      "row_lengths adds up to %" PRId64 " but values has %" PRId64 " rows",
                      total - left, total);
    return SEGSUM_OK;
}

void row_lengths_to_splits(const segsum_tensor *row_lengths, int64_t *splits) {
    splits[0] = 0;
    for (int64_t row = 0; row < row_lengths->shape[0]; row++)
        splits[row + 1] = splits[row] + tensor_index_at(row_lengths, row);
}
