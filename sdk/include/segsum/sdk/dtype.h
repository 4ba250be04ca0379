/* The dtype of a `_tmpl.c` file, which segsum_add_plugin() compiles once for each of the four.
 * Integers are summed as unsigned: the bits are the same, and wrapping is defined. */
#ifndef SEGSUM_SDK_DTYPE_H
#define SEGSUM_SDK_DTYPE_H

#include <stdint.h>

#if defined(SEGSUM_TEMPLATE_INT32)
typedef uint32_t segsum_value;
#define SEGSUM_TYPED(name) name##_int32
#define SEGSUM_VALUE_IS_FLOAT 0
#define SEGSUM_VALUE_SIZE 4
#elif defined(SEGSUM_TEMPLATE_INT64)
typedef uint64_t segsum_value;
#define SEGSUM_TYPED(name) name##_int64
#define SEGSUM_VALUE_IS_FLOAT 0
#define SEGSUM_VALUE_SIZE 8
#elif defined(SEGSUM_TEMPLATE_FLOAT32)
typedef float segsum_value;
#define SEGSUM_TYPED(name) name##_float32
#define SEGSUM_VALUE_IS_FLOAT 1
#define SEGSUM_VALUE_SIZE 4
#elif defined(SEGSUM_TEMPLATE_FLOAT64)
typedef double segsum_value;
#define SEGSUM_TYPED(name) name##_float64
#define SEGSUM_VALUE_IS_FLOAT 1
#define SEGSUM_VALUE_SIZE 8
#else
#error "list this file under TEMPLATES in segsum_add_plugin()"
#endif

#endif
