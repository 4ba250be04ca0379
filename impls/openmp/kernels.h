/* Every `_tmpl.c` file here is compiled once per dtype and per tier of instruction set. */
#ifndef OPENMP_KERNELS_H
#define OPENMP_KERNELS_H

#include <segsum/sdk/dispatch.h>

/* In a template: name_avx2_float32, name_portable_int64 and so on. */
#ifdef TIER_AVX2
#define TIERED(name) SEGSUM_TYPED(name##_avx2)
#else
#define TIERED(name) SEGSUM_TYPED(name##_portable)
#endif

#define DECLARE_KERNEL(name)                                                                       \
    SEGSUM_DECLARE_TYPED(kernel_function, name##_avx2);                                            \
    SEGSUM_DECLARE_TYPED(kernel_function, name##_portable)

typedef segsum_status kernel_function(const segsum_call *call, int thread_count);

DECLARE_KERNEL(ragged);
DECLARE_KERNEL(sorted);
DECLARE_KERNEL(unsorted);
DECLARE_KERNEL(axis);

#endif
