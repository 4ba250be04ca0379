/* Packed tensors in memory that workers can map, so that all of them see the same pages. */
#ifndef HARNESS_SHARED_TENSOR_H
#define HARNESS_SHARED_TENSOR_H

#include "core/tensor.h"
#include "reports/message.h"

/* All zero, it is absent and may be freed. A rank above SEGSUM_MAX_RANK is kept, for the operator
 * to refuse, with no shape and no elements. */
typedef struct {
    segsum_tensor view;
    size_t bytes;
    int descriptor;
} shared_tensor;

/* Filled with zeros. The caller has held the size against its memory limit. */
bool shared_tensor_create(shared_tensor *tensor, segsum_dtype dtype, int32_t rank,
                          const int64_t *shape, char *message);
/* With the dtype and shape of `model`, and its elements too if it has any data. */
bool shared_tensor_copy(shared_tensor *tensor, const segsum_tensor *model, char *message);
void shared_tensor_free(shared_tensor *tensor);

/* Elements of any dtype, by flat position. */
static inline int64_t integer_at(const segsum_tensor *tensor, int64_t i) {
    return tensor->dtype == SEGSUM_INT32 ? ((const int32_t *)tensor->data)[i]
                                         : ((const int64_t *)tensor->data)[i];
}

static inline double real_at(const segsum_tensor *tensor, int64_t i) {
    return tensor->dtype == SEGSUM_FLOAT32 ? ((const float *)tensor->data)[i]
                                           : ((const double *)tensor->data)[i];
}

/* Takes a float tensor, and rounds to it. */
static inline void set_real(const segsum_tensor *tensor, int64_t i, double value) {
    if (tensor->dtype == SEGSUM_FLOAT32)
        ((float *)tensor->data)[i] = (float)value;
    else
        ((double *)tensor->data)[i] = value;
}

/* Takes any tensor, and wraps or rounds to it. */
static inline void set_integer(const segsum_tensor *tensor, int64_t i, int64_t value) {
    if (tensor->dtype == SEGSUM_INT32)
        ((int32_t *)tensor->data)[i] = (int32_t)value;
    else if (tensor->dtype == SEGSUM_INT64)
        ((int64_t *)tensor->data)[i] = value;
    else
        set_real(tensor, i, (double)value);
}

/* The shortest text that reads back as the same element: 3, 0.1, nan, -inf. */
typedef struct {
    char text[32];
} element_text;
element_text format_element(const segsum_tensor *tensor, int64_t i);

#endif
