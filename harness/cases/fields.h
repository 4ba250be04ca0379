/* Dtypes and tensors' elements out of JSON. */
#ifndef HARNESS_CASES_FIELDS_H
#define HARNESS_CASES_FIELDS_H

#include "base/json_fields.h"
#include "harness/shared_tensor.h"

/* For a file of some other format. segsum parses none: each has a library of its own. */
#define CONVERSION_ADVICE                                                                          \
    "load it in Python with its own library, and write it with segsum.save_case() or "             \
    "numpy.save() (see \"Your own data\" in docs/reference/case-files.md)"

bool read_dtype(const cJSON *item, segsum_dtype *dtype, char *message);

/* Stores a number at a flat position; only checks it, if the tensor has no data. */
bool read_element(const cJSON *item, const segsum_tensor *tensor, int64_t position, char *message);

#endif
