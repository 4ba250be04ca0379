/* AMD's Zen 1 and Zen 3 follow a stream of addresses by themselves. A loop that only adds reads
 * memory up to a tenth faster there when no hint runs far ahead of it. */
#ifndef OPENMP_X86_ZEN_H
#define OPENMP_X86_ZEN_H

#include <stdbool.h>

enum { ZEN_PREFETCH_BYTES = 640 };

static inline bool follows_streams(void) {
#if defined(__AVX2__) && (__GNUC__ >= 11 || __clang_major__ >= 12) /* which know the names */
    return __builtin_cpu_is("znver1") || __builtin_cpu_is("znver3");
#else
    return false;
#endif
}

#endif
