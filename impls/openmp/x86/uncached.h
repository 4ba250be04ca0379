/* An output that is too large to stay in the caches is written past them, which saves reading each
 * line before it is written. On other processors, these are plain stores. */
#ifndef OPENMP_X86_UNCACHED_H
#define OPENMP_X86_UNCACHED_H

#include "vectors/machine.h"

#include <segsum/plugin.h>

enum { UNCACHED_ALIGNMENT = 16 };

static inline bool has_uncached_output(const segsum_call *call) {
    return HAS_AVX && call->output->bytes >= UNCACHED_OUTPUT_BYTES;
}

/* `to` and `bytes` are multiples of UNCACHED_ALIGNMENT. */
ALWAYS_INLINE void store_uncached(void *to, const void *from, size_t bytes) {
#if HAS_AVX
    typedef int32_t piece __attribute__((vector_size(UNCACHED_ALIGNMENT), may_alias));
    for (size_t i = 0; i < bytes / sizeof(piece); i++) {
        piece bits;
        memcpy(&bits, (const char *)from + i * sizeof bits, sizeof bits);
        __asm__("vmovntdq %1, %0" : "=m"(((piece *)to)[i]) : "x"(bits));
    }
#else
    memcpy(to, from, bytes);
#endif
}

/* Another thread may look at such output only after this. */
static inline void await_uncached_stores(void) {
#if HAS_AVX
    __builtin_ia32_sfence();
#endif
}

#endif
