/* Sees a NumPy array or a DLPack capsule as a tensor, in place. */
#ifndef PYTHON_BINDING_ARRAYS_H
#define PYTHON_BINDING_ARRAYS_H

#include "python/binding/errors.h"

/* Not to be copied: the tensor points at the strides. */
typedef struct {
    segsum_tensor tensor;
    int64_t strides[SEGSUM_MAX_RANK];
    bool is_writable;
} array_view;

/* The view lasts as long as the object. Raises, with the argument's `name`, if there is none. */
bool view_array(PyObject *object, const char *name, array_view *view);

#endif
