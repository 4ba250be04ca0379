/* The dtype of a `_tmpl.c` file, which segsum_add_plugin() compiles once for each of four dtypes.
 * With ALL_BUILDS it adds the two halves, and compiles all six again for max (see reduction.h).
 *
 * segsum_value is an element in memory, and segsum_wide what it is added as. Integers are summed as
 * unsigned: the bits are the same, and wrapping is defined. */
#ifndef SEGSUM_SDK_DTYPE_H
#define SEGSUM_SDK_DTYPE_H

#include <stdint.h>

#if defined(SEGSUM_TEMPLATE_INT32)
typedef uint32_t segsum_value;
#define SEGSUM_DTYPE_NAMED(name) name##_int32
#define SEGSUM_VALUE_IS_FLOAT 0
#define SEGSUM_VALUE_SIZE 4
#elif defined(SEGSUM_TEMPLATE_INT64)
typedef uint64_t segsum_value;
#define SEGSUM_DTYPE_NAMED(name) name##_int64
#define SEGSUM_VALUE_IS_FLOAT 0
#define SEGSUM_VALUE_SIZE 8
#elif defined(SEGSUM_TEMPLATE_FLOAT32)
typedef float segsum_value;
#define SEGSUM_DTYPE_NAMED(name) name##_float32
#define SEGSUM_VALUE_IS_FLOAT 1
#define SEGSUM_VALUE_SIZE 4
#elif defined(SEGSUM_TEMPLATE_FLOAT64)
typedef double segsum_value;
#define SEGSUM_DTYPE_NAMED(name) name##_float64
#define SEGSUM_VALUE_IS_FLOAT 1
#define SEGSUM_VALUE_SIZE 8
#elif defined(SEGSUM_TEMPLATE_FLOAT16)
#include <segsum/sdk/half.h>
typedef segsum_float16 segsum_value;
#define SEGSUM_DTYPE_NAMED(name) name##_float16
#define SEGSUM_VALUE_IS_FLOAT 1
#define SEGSUM_VALUE_SIZE 2
#elif defined(SEGSUM_TEMPLATE_BFLOAT16)
#include <segsum/sdk/half.h>
typedef segsum_bfloat16 segsum_value;
#define SEGSUM_DTYPE_NAMED(name) name##_bfloat16
#define SEGSUM_VALUE_IS_FLOAT 1
#define SEGSUM_VALUE_SIZE 2
#else
#error "list this file under TEMPLATES in segsum_add_plugin()"
#endif

/* The name of this build's copy of a function: name_float32, or name_max_float32. */
#ifdef SEGSUM_TEMPLATE_MAX
#define SEGSUM_TYPED(name) SEGSUM_DTYPE_NAMED(name##_max)
#else
#define SEGSUM_TYPED SEGSUM_DTYPE_NAMED
#endif

#if SEGSUM_VALUE_SIZE == 2
typedef float segsum_wide;
#define SEGSUM_WIDEN SEGSUM_DTYPE_NAMED(segsum_widen)
#define SEGSUM_NARROW SEGSUM_DTYPE_NAMED(segsum_narrow)
#else
typedef segsum_value segsum_wide;
#define SEGSUM_WIDEN(value) (value)
#define SEGSUM_NARROW(wide) (wide)
#endif

#endif
