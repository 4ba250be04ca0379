/* NumPy's .npy files: a Python dictionary that describes the array, then its elements. */
#ifndef HARNESS_CASES_NPY_H
#define HARNESS_CASES_NPY_H

#include "harness/shared_tensor.h"

#define NPY_MAGIC "\x93NUMPY"

typedef struct {
    segsum_tensor view; /* what it is read as, without data; the shape may not fit */
    char kind;          /* as stored: 'i', 'u', 'f', or 'V' for bfloat16 */
    size_t size;        /* of a stored element */
    bool is_swapped, is_fortran_order;
} npy_header;

/* With `widen`, every integer type is read as int64. NumPy has no bfloat16, so two-byte void
 * elements are read as that only if it is `expected`. Leaves the stream at the first element. */
bool npy_read_header(FILE *stream, bool widen, segsum_dtype expected, npy_header *header,
                     char *message);
/* Into a tensor made after the header's view. */
bool npy_read_elements(FILE *stream, const npy_header *header, const segsum_tensor *tensor,
                       char *message);

#endif
