#include "harness/worker/host_memory.h"

#include <omp.h>
#include <sched.h>

#ifdef __x86_64__
#include <cpuid.h>
#include <immintrin.h>
#endif

enum { LINE_BYTES = 64, PREFETCH_BYTES = 1536 };

typedef uint64_t half_line __attribute__((vector_size(LINE_BYTES / 2), aligned(1), may_alias));

/* Bytes short of a whole step are left out: that can only make the limit harder to reach. */
__attribute__((always_inline)) static inline uint64_t
read_streams(const char *start, size_t bytes, int stream_count, bool prefetches) {
    const int lines_a_step = 4 / stream_count;
    const size_t step = (size_t)lines_a_step * LINE_BYTES;
    const size_t stream_bytes = bytes / stream_count / step * step;
    half_line seen[4] = {0};
    for (size_t offset = 0; offset < stream_bytes; offset += step)
#pragma GCC unroll 4
        for (int i = 0; i < 4; i++) {
            const char *line =
                start + i / lines_a_step * stream_bytes + offset + i % lines_a_step * LINE_BYTES;
            if (prefetches)
                __builtin_prefetch(line + PREFETCH_BYTES);
            seen[i] |= ((const half_line *)line)[0] | ((const half_line *)line)[1];
        }
    const half_line all = seen[0] | seen[1] | seen[2] | seen[3];
    return all[0] | all[1] | all[2] | all[3];
}

__attribute__((always_inline)) static inline uint64_t read_in_style(const char *start, size_t bytes,
                                                                    read_style style) {
    if (style.stream_count == 1)
        return style.prefetches ? read_streams(start, bytes, 1, true)
                                : read_streams(start, bytes, 1, false);
    return style.prefetches ? read_streams(start, bytes, 4, true)
                            : read_streams(start, bytes, 4, false);
}

#ifdef __x86_64__
__attribute__((target("avx2"))) static uint64_t read_with_avx2(const char *start, size_t bytes,
                                                               read_style style) {
    return read_in_style(start, bytes, style);
}
#endif

static uint64_t read_bytes(const char *start, size_t bytes, read_style style) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2"))
        return read_with_avx2(start, bytes, style);
#endif
    return read_in_style(start, bytes, style);
}

static void read_share(const segsum_buffer *buffers, int buffer_count, read_style style, int thread,
                       int thread_count) {
    for (const segsum_buffer *buffer = buffers; buffer < buffers + buffer_count; buffer++) {
        const size_t share = buffer->bytes / LINE_BYTES / thread_count * LINE_BYTES;
        const uint64_t seen =
            read_bytes((char *)segsum_address(buffer) + thread * share, share, style);
        __asm__ volatile("" : : "r"(seen) : "memory"); /* or the compiler would drop the reads */
    }
}

void host_read(const segsum_buffer *buffers, int buffer_count, read_style style) {
    if (style.thread_count == 1) {
        read_share(buffers, buffer_count, style, 0, 1);
        return;
    }
#pragma omp parallel num_threads(style.thread_count)
    read_share(buffers, buffer_count, style, omp_get_thread_num(), omp_get_num_threads());
}

void host_return_to_place(void) {
    const int place = omp_get_place_num();
    if (place < 0 || omp_get_place_num_procs(place) > CPU_SETSIZE)
        return;
    int cpus[CPU_SETSIZE];
    omp_get_place_proc_ids(place, cpus);
    cpu_set_t home = {0}, allowed;
    for (int i = 0; i < omp_get_place_num_procs(place); i++)
        CPU_SET(cpus[i], &home);
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0 && !CPU_EQUAL(&home, &allowed) &&
        sched_setaffinity(0, sizeof home, &home) == 0)
        sched_setaffinity(0, sizeof allowed, &allowed);
}

#ifdef __x86_64__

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

void host_flush(const segsum_buffer *buffer) {
    char *start = segsum_address(buffer);
    if (buffer->bytes > 0)
        flush_lines(start - (uintptr_t)start % LINE_BYTES, start + buffer->bytes);
}
