#include "bench/limit/stream.h"

#include "harness/worker/protocol.h"

#include <sys/param.h>

#ifdef __x86_64__
#include <immintrin.h>
#endif

/* Stores come between blocks of reads, so that the memory serves both at once, as for a kernel. */
enum { STEP_LINES = 4, BLOCK_STEPS = 16 };

typedef uint64_t whole_line __attribute__((vector_size(LINE_BYTES), may_alias));

ALWAYS_INLINE void write_lines(char *output, size_t first, size_t end, bool past_caches) {
    const half_line poison = (half_line){0} + UINT64_MAX / UINT8_MAX * FIRST_POISON;
#ifdef __x86_64__
    if (past_caches) {
        for (size_t at = first * LINE_BYTES; at < end * LINE_BYTES; at += sizeof(__m128i))
            _mm_stream_si128((__m128i *)(output + at), _mm_set1_epi8(FIRST_POISON));
        return;
    }
#else
    (void)past_caches; /* Arm's cores stream whole lines out by themselves */
#endif
    for (size_t line = first; line < end; line++) {
        half_line *halves = (half_line *)(output + line * LINE_BYTES);
        halves[0] = halves[1] = poison;
        __asm__(""); /* or the compiler would call memset() */
    }
}

/* Where a register holds less than a line, GCC would keep a whole_line in memory. */
ALWAYS_INLINE void stream(stream_task task, int stream_count, prefetch_depth depth,
                          bool past_caches, bool by_whole_lines) {
    const int lines_a_stream = STEP_LINES / stream_count;
    const size_t step_count = task.input_bytes / LINE_BYTES / STEP_LINES;
    const size_t step_bytes = (size_t)lines_a_stream * LINE_BYTES;
    const size_t output_lines = task.output_bytes / LINE_BYTES;
    const size_t lines_a_block = howmany(output_lines * BLOCK_STEPS, MAX(step_count, 1));
    half_line seen[STEP_LINES] = {0};
    whole_line seen_whole[STEP_LINES] = {0};
    size_t written = 0;
    for (size_t step = 0; step < step_count;) {
        for (const size_t block_end = MIN(step + BLOCK_STEPS, step_count); step < block_end; step++)
#pragma GCC unroll 4
            for (int i = 0; i < STEP_LINES; i++) {
                const char *line = task.input +
                                   (i / lines_a_stream * step_count + step) * step_bytes +
                                   i % lines_a_stream * LINE_BYTES;
                prefetch_line(line + stream_prefetch_bytes(depth), depth);
                if (by_whole_lines)
                    seen_whole[i] |= *(const whole_line *)line;
                else
                    seen[i] |= ((const half_line *)line)[0] | ((const half_line *)line)[1];
            }
        const size_t due = MIN(written + lines_a_block, output_lines);
        write_lines(task.output, written, due, past_caches);
        written = due;
    }
    write_lines(task.output, written, output_lines, past_caches);
    half_line all = seen[0] | seen[1] | seen[2] | seen[3];
    if (by_whole_lines) {
        const whole_line whole = seen_whole[0] | seen_whole[1] | seen_whole[2] | seen_whole[3];
        all = ((const half_line *)&whole)[0] | ((const half_line *)&whole)[1];
    }
    /* Or the compiler would drop the reads. */
    __asm__ volatile("" : : "r"(all[0] | all[1] | all[2] | all[3]) : "memory");
}

/* Each way of reading gets a loop of its own, with no test inside. */
ALWAYS_INLINE void stream_at_depth(stream_task task, stream_style style, prefetch_depth depth,
                                   bool by_whole_lines) {
    if (style.stream_count == 1)
        stream(task, 1, depth, style.stores_past_caches, by_whole_lines);
    else
        stream(task, 4, depth, style.stores_past_caches, by_whole_lines);
}

ALWAYS_INLINE void stream_in_style(stream_task task, stream_style style, bool by_whole_lines) {
    if (style.depth == NO_PREFETCH)
        stream_at_depth(task, style, NO_PREFETCH, by_whole_lines);
    else if (style.depth == INTO_FIRST_CACHE)
        stream_at_depth(task, style, INTO_FIRST_CACHE, by_whole_lines);
    else
        stream_at_depth(task, style, INTO_SECOND_CACHE, by_whole_lines);
}

#ifdef __x86_64__
__attribute__((target("avx2"))) static void stream_with_avx2(stream_task task, stream_style style) {
    stream_in_style(task, style, false);
}

__attribute__((target("avx512f"))) static void stream_with_avx512(stream_task task,
                                                                  stream_style style) {
    stream_in_style(task, style, true);
}
#endif

bool can_read_whole_lines(void) {
#ifdef __x86_64__
    return __builtin_cpu_supports("avx512f");
#else
    return false;
#endif
}

void stream_through(stream_task task, stream_style style) {
#ifdef __x86_64__
    if (style.reads_whole_lines)
        stream_with_avx512(task, style);
    else if (__builtin_cpu_supports("avx2"))
        stream_with_avx2(task, style);
    else
        stream_in_style(task, style, false);
    if (style.stores_past_caches)
        _mm_sfence();
#else
    stream_in_style(task, style, false);
#endif
}
