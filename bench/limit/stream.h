/* One thread's part of the host's probe: the least that any kernel does with memory. */
#ifndef BENCH_LIMIT_STREAM_H
#define BENCH_LIMIT_STREAM_H

#include "base/wide_vectors.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { LINE_BYTES = 64 };

typedef uint64_t half_line __attribute__((vector_size(LINE_BYTES / 2), may_alias));

typedef enum { NO_PREFETCH, INTO_FIRST_CACHE, INTO_SECOND_CACHE } prefetch_depth;

ALWAYS_INLINE void prefetch_line(const char *line, prefetch_depth depth) {
    if (depth == INTO_FIRST_CACHE)
        __builtin_prefetch(line, 0, 3);
    else if (depth == INTO_SECOND_CACHE)
        __builtin_prefetch(line, 0, 2);
}

/* The second cache has room to fetch further ahead. */
static inline int stream_prefetch_bytes(prefetch_depth depth) {
    return depth == INTO_FIRST_CACHE ? 1536 : 6144;
}

/* Which is fastest depends on the machine, and on which cache holds the data. */
typedef struct {
    int stream_count; /* 1 or 4 */
    prefetch_depth depth;
    bool stores_past_caches;
    bool reads_whole_lines; /* with one instruction each */
} stream_style;

bool can_read_whole_lines(void);

/* Both start at a multiple of LINE_BYTES. */
typedef struct {
    const char *input;
    char *output;
    size_t input_bytes, output_bytes;
} stream_task;

/* Reads the input once and, along the way, fills the output with FIRST_POISON. A few bytes at the
 * end of each may be left out: that can only make the limit harder to reach. */
void stream_through(stream_task task, stream_style style);

#endif
