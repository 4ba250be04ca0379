/* Hints that fetch memory into the caches before it is needed. */
#ifndef OPENMP_PREFETCH_H
#define OPENMP_PREFETCH_H

#include "machine.h"

#include <segsum/plugin.h>
#include <stdbool.h>

/* A hint that reads nothing, so it may point anywhere. */
static inline void prefetch(const void *from, int64_t bytes_ahead) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): pointer arithmetic could overflow
    __builtin_prefetch((const void *)((uintptr_t)from + (uintptr_t)bytes_ahead));
}

/* The same for data that is read once, and should push nothing else out of the caches. */
static inline void prefetch_once(const void *from, int64_t bytes_ahead) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): as above
    __builtin_prefetch((const void *)((uintptr_t)from + (uintptr_t)bytes_ahead), 0, 0);
}

ALWAYS_INLINE void prefetch_span(const void *from, int64_t bytes, int64_t bytes_ahead) {
    for (int64_t byte = 0; byte < bytes; byte += CACHE_LINE_BYTES)
        prefetch(from, bytes_ahead + byte);
}

/* Zen 3 reads four pages side by side a third faster than one page after another. A loop that has
 * to go in order can still prefetch that way, which is called weaving here: as it crosses one
 * window of four pages, it fetches line 0 of each page of the next, then line 1 of each, and so on.
 */
static inline bool prefers_several_streams(void) {
#if HAS_AVX && (__GNUC__ >= 11 || __clang_major__ >= 12) /* which know the name */
    return __builtin_cpu_is("znver3");
#else
    return false;
#endif
}

static inline bool should_weave(const segsum_call *call) {
    return call->values->bytes >= UNCACHED_INPUT_BYTES && prefers_several_streams();
}

enum { WINDOW_LINES = STREAM_COUNT * PAGE_BYTES / CACHE_LINE_BYTES, MAX_SPAN_LINES = 16 };

#define WOVEN_PLACE(line)                                                                          \
    ((line) % STREAM_COUNT * PAGE_BYTES + (line) / STREAM_COUNT * CACHE_LINE_BYTES)
#define WOVEN_1(line) (STREAM_COUNT * PAGE_BYTES + WOVEN_PLACE(line) - CACHE_LINE_BYTES * (line))
#define WOVEN_4(line) WOVEN_1(line), WOVEN_1((line) + 1), WOVEN_1((line) + 2), WOVEN_1((line) + 3)
#define WOVEN_16(line) WOVEN_4(line), WOVEN_4((line) + 4), WOVEN_4((line) + 8), WOVEN_4((line) + 12)
#define WOVEN_64(line)                                                                             \
    WOVEN_16(line), WOVEN_16((line) + 16), WOVEN_16((line) + 32), WOVEN_16((line) + 48)

/* From each line of a window to the line that is fetched in its turn. It goes on a little into the
 * next window, so that a span needs no wrapping. */
static const int16_t woven_distances[WINDOW_LINES + MAX_SPAN_LINES] = {
    WOVEN_64(0), WOVEN_64(64), WOVEN_64(128), WOVEN_64(192), WOVEN_16(0)};

/* For a loop that reads in order, and is about to take these bytes. */
ALWAYS_INLINE void read_ahead(const void *from, int64_t bytes, bool weaves) {
    if (!weaves) {
        prefetch_span(from, bytes, PREFETCH_BYTES);
        return;
    }
    const int16_t *distances = woven_distances + (uintptr_t)from / CACHE_LINE_BYTES % WINDOW_LINES;
    for (int64_t line = 0; line * CACHE_LINE_BYTES < bytes; line++)
        prefetch(from, line * CACHE_LINE_BYTES + distances[line]);
}

#endif
