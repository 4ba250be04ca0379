#include "harness/worker/cache_flush.h"

#include <stdint.h>

enum { LINE_BYTES = 64 };

#ifdef __x86_64__
#include <cpuid.h>
#include <x86intrin.h>

__attribute__((target("clflushopt"))) static void flush_lines(char *line, const char *end) {
    unsigned eax, features = 0, ecx, edx;
    __get_cpuid_count(7, 0, &eax, &features, &ecx, &edx);
    for (; line < end; line += LINE_BYTES)
        if (features & bit_CLFLUSHOPT)
            _mm_clflushopt(line);
        else
            _mm_clflush(line);
    _mm_mfence();
}

#else

static void flush_lines(char *line, const char *end) {
    for (; line < end; line += LINE_BYTES)
        __asm__ volatile("dc civac, %0" : : "r"(line) : "memory");
    __asm__ volatile("dsb sy" : : : "memory");
}

#endif

void flush_from_caches(const void *start, size_t bytes) {
    if (bytes > 0)
        flush_lines((char *)start - (uintptr_t)start % LINE_BYTES, (const char *)start + bytes);
}
