#include "core/tensor.h"

#include <string.h>

/* The constant sizes become single moves, several times cheaper than a call of memcpy(). */
static inline void copy_run(char *to, const char *from, size_t bytes) {
    if (bytes == 2)
        memcpy(to, from, 2);
    else if (bytes == 4)
        memcpy(to, from, 4);
    else if (bytes == 8)
        memcpy(to, from, 8);
    else
        memcpy(to, from, bytes);
}

typedef struct {
    const segsum_tensor *tensor;
    int32_t last_axis; /* the last that has to be walked */
    int64_t element_bytes;
    size_t run_bytes;
} tensor_walk;

static char *pack_axis(const tensor_walk *walk, int32_t axis, const char *from, char *to) {
    const int64_t extent = walk->tensor->shape[axis];
    const int64_t step = extent > 1 ? walk->tensor->strides[axis] * walk->element_bytes : 0;
    const size_t run_bytes = walk->run_bytes;
    if (axis < walk->last_axis)
        for (int64_t i = 0; i < extent; i++)
            to = pack_axis(walk, axis + 1, from + i * step, to);
    else
        for (int64_t i = 0; i < extent; i++, to += run_bytes)
            copy_run(to, from + i * step, run_bytes);
    return to;
}

void tensor_pack(const segsum_tensor *tensor, void *to) {
    if (tensor_count(tensor) == 0)
        return;
    const int32_t axis = tensor_first_packed_axis(tensor);
    const int64_t element_bytes = (int64_t)dtype_size(tensor->dtype);
    const size_t run_bytes =
        (size_t)(shape_product(tensor->shape + axis, tensor->rank - axis) * element_bytes);
    if (axis == 0)
        memcpy(to, tensor->data, run_bytes);
    else
        pack_axis(&(tensor_walk){tensor, axis - 1, element_bytes, run_bytes}, 0, tensor->data, to);
}
