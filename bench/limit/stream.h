/* One thread's part of the host's probe: the least that any kernel does with memory. */
#ifndef BENCH_LIMIT_STREAM_H
#define BENCH_LIMIT_STREAM_H

#include "base/wide_vectors.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { LINE_BYTES = 64 };

typedef uint64_t half_line __attribute__((vector_size(LINE_BYTES / 2), may_alias));

/* Which is fastest depends on the machine, and on which cache holds the data. */
typedef struct {
    int stream_count; /* 1 or 4 */
    bool prefetches;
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
