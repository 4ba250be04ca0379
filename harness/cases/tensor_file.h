/* One tensor in a file of its own: .npy, or JSON in any form that a case file takes. */
#ifndef HARNESS_CASES_TENSOR_FILE_H
#define HARNESS_CASES_TENSOR_FILE_H

#include "harness/shared_tensor.h"

/* `dtype` serves a JSON tensor that states none, and must agree with one that does; if it is 0,
 * it is float64 if any element has a decimal point or an exponent, and otherwise int64. */
bool tensor_file_read_values(const char *path, segsum_dtype dtype, size_t max_bytes,
                             shared_tensor *tensor, char *message);
/* Integers of any type are widened to int64. */
bool tensor_file_read_indices(const char *path, size_t max_bytes, shared_tensor *tensor,
                              char *message);

/* Both are file_writers, of a packed segsum_tensor. */
void tensor_write_npy(FILE *stream, const void *tensor);
/* {"dtype": ..., "shape": [...], "data": [flat]} */
void tensor_write_json(FILE *stream, const void *tensor);

#endif
