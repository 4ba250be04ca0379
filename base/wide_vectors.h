#ifndef BASE_WIDE_VECTORS_H
#define BASE_WIDE_VECTORS_H

/* Compiles a function twice, and picks the AVX2 copy where the processor has that. */
#ifdef __x86_64__
#define WITH_WIDE_VECTORS __attribute__((target_clones("avx2", "default")))
#else
#define WITH_WIDE_VECTORS
#endif

/* What such a function calls gets wide vectors only if it is inlined. */
#define ALWAYS_INLINE __attribute__((always_inline)) static inline

#endif
