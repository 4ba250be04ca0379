/* One element of a packed tensor of any dtype, by flat position. */
#ifndef CORE_ELEMENT_H
#define CORE_ELEMENT_H

#include "base/wide_vectors.h"
#include "core/halves.h"
#include "core/tensor.h"

/* For one element of any dtype. */
typedef union {
    uint16_t half;
    int32_t int32;
    int64_t int64;
    float float32;
    double float64;
} element_room;

/* All that the functions here need of a tensor, which the compiler can keep in registers. */
static inline segsum_tensor bare_tensor(const segsum_tensor *tensor) {
    return (segsum_tensor){.data = tensor->data, .dtype = tensor->dtype};
}

/* Compiles the statement once for each dtype that a bare tensor can have, so that the switches
 * below vanish from its loops. */
// clang-format off
#define WITH_CONSTANT_DTYPE(tensor, statement)                                                     \
    switch ((tensor).dtype) {                                                                      \
    case SEGSUM_INT32:    (tensor).dtype = SEGSUM_INT32;    statement; break;                      \
    case SEGSUM_INT64:    (tensor).dtype = SEGSUM_INT64;    statement; break;                      \
    case SEGSUM_FLOAT32:  (tensor).dtype = SEGSUM_FLOAT32;  statement; break;                      \
    case SEGSUM_FLOAT64:  (tensor).dtype = SEGSUM_FLOAT64;  statement; break;                      \
    case SEGSUM_FLOAT16:  (tensor).dtype = SEGSUM_FLOAT16;  statement; break;                      \
    case SEGSUM_BFLOAT16: (tensor).dtype = SEGSUM_BFLOAT16; statement; break;                      \
    default: unhandled_dtype((tensor).dtype);                                                      \
    }
// clang-format on

/* An element's bits, with the highest as their sign. */
ALWAYS_INLINE int64_t bits_at(const segsum_tensor *tensor, int64_t i) {
    const size_t size = dtype_size(tensor->dtype);
    const char *place = (const char *)tensor->data + i * (int64_t)size;
    int32_t word;
    int64_t wide;
    if (size == sizeof(int16_t))
        return *(const int16_t *)place;
    if (size == sizeof word)
        return memcpy(&word, place, sizeof word), word;
    return memcpy(&wide, place, sizeof wide), wide;
}

ALWAYS_INLINE void set_bits(const segsum_tensor *tensor, int64_t i, int64_t bits) {
    const size_t size = dtype_size(tensor->dtype);
    char *place = (char *)tensor->data + i * (int64_t)size;
    if (size == sizeof(uint16_t))
        *(uint16_t *)place = (uint16_t)bits;
    else if (size == sizeof(uint32_t))
        memcpy(place, &(uint32_t){(uint32_t)bits}, sizeof(uint32_t));
    else
        memcpy(place, &bits, sizeof bits);
}

ALWAYS_INLINE int64_t integer_at(const segsum_tensor *tensor, int64_t i) {
    switch (tensor->dtype) {
    case SEGSUM_INT32:
        return ((const int32_t *)tensor->data)[i];
    case SEGSUM_INT64:
        return ((const int64_t *)tensor->data)[i];
    default:
        unhandled_dtype(tensor->dtype);
    }
}

ALWAYS_INLINE double real_at(const segsum_tensor *tensor, int64_t i) {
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
ALWAYS_INLINE double number_at(const segsum_tensor *tensor, int64_t i) {
    return dtype_is_float(tensor->dtype) ? real_at(tensor, i) : (double)integer_at(tensor, i);
}

/* Takes a float tensor, and rounds to it. */
ALWAYS_INLINE void set_real(const segsum_tensor *tensor, int64_t i, double value) {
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

ALWAYS_INLINE double round_to_dtype(segsum_dtype dtype, double value) {
    const segsum_tensor rounded = {.data = &(element_room){0}, .dtype = dtype};
    set_real(&rounded, 0, value);
    return real_at(&rounded, 0);
}

/* Takes any tensor, and wraps or rounds to it. */
ALWAYS_INLINE void set_integer(const segsum_tensor *tensor, int64_t i, int64_t value) {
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

ALWAYS_INLINE int64_t bits_of_integer(segsum_dtype dtype, int64_t value) {
    const segsum_tensor one = {.data = &(element_room){0}, .dtype = dtype};
    set_integer(&one, 0, value);
    return bits_at(&one, 0);
}

/* The nearest number of a float dtype to a decimal one. */
double parse_real(const char *text, segsum_dtype dtype);

/* The shortest text that reads back as the same element: 3, 0.1, nan, -inf. */
typedef struct {
    char text[32];
} element_text;
element_text format_element(const segsum_tensor *tensor, int64_t i);

#endif
