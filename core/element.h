/* One element of a packed tensor of any dtype, by flat position. */
#ifndef CORE_ELEMENT_H
#define CORE_ELEMENT_H

#include "core/halves.h"
#include "core/tensor.h"

static inline int64_t integer_at(const segsum_tensor *tensor, int64_t i) {
    switch (tensor->dtype) {
    case SEGSUM_INT32:
        return ((const int32_t *)tensor->data)[i];
    case SEGSUM_INT64:
        return ((const int64_t *)tensor->data)[i];
    default:
        unhandled_dtype(tensor->dtype);
    }
}

static inline double real_at(const segsum_tensor *tensor, int64_t i) {
    switch (tensor->dtype) {
    case SEGSUM_FLOAT32:
        return ((const float *)tensor->data)[i];
    case SEGSUM_FLOAT64:
        return ((const double *)tensor->data)[i];
    case SEGSUM_FLOAT16:
    case SEGSUM_BFLOAT16:
        return half_value(dtype_of(tensor->dtype), ((const uint16_t *)tensor->data)[i]);
    default:
        unhandled_dtype(tensor->dtype);
    }
}

/* Takes any tensor, and may round an integer. */
static inline double number_at(const segsum_tensor *tensor, int64_t i) {
    return dtype_is_float(tensor->dtype) ? real_at(tensor, i) : (double)integer_at(tensor, i);
}

/* Takes a float tensor, and rounds to it. */
static inline void set_real(const segsum_tensor *tensor, int64_t i, double value) {
    switch (tensor->dtype) {
    case SEGSUM_FLOAT32:
        ((float *)tensor->data)[i] = (float)value;
        break;
    case SEGSUM_FLOAT64:
        ((double *)tensor->data)[i] = value;
        break;
    case SEGSUM_FLOAT16:
    case SEGSUM_BFLOAT16:
        ((uint16_t *)tensor->data)[i] = half_bits(dtype_of(tensor->dtype), value);
        break;
    default:
        unhandled_dtype(tensor->dtype);
    }
}

/* Takes any tensor, and wraps or rounds to it. */
static inline void set_integer(const segsum_tensor *tensor, int64_t i, int64_t value) {
    switch (tensor->dtype) {
    case SEGSUM_INT32:
        ((int32_t *)tensor->data)[i] = (int32_t)value;
        break;
    case SEGSUM_INT64:
        ((int64_t *)tensor->data)[i] = value;
        break;
    default:
        set_real(tensor, i, (double)value);
    }
}

/* The nearest number of a float dtype to a decimal one. */
double parse_real(const char *text, segsum_dtype dtype);

/* The shortest text that reads back as the same element: 3, 0.1, nan, -inf. */
typedef struct {
    char text[32];
} element_text;
element_text format_element(const segsum_tensor *tensor, int64_t i);

#endif
