/* Rows given by their lengths, a rank-1 int64 tensor, in place of splits. */
#ifndef CORE_ROW_LENGTHS_H
#define CORE_ROW_LENGTHS_H

#include <segsum/segsum.h>

/* None may be negative, and they must add up to `total`. */
segsum_status row_lengths_scan(const segsum_tensor *row_lengths, int64_t total,
                               segsum_error *error);

/* Takes lengths that have passed, and room for one split more. */
void row_lengths_to_splits(const segsum_tensor *row_lengths, int64_t *splits);

#endif
