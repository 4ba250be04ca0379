/* One element of a packed tensor of any dtype, by flat position. */
#ifndef CORE_ELEMENT_H
#define CORE_ELEMENT_H

#include "core/tensor.h"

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
