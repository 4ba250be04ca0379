/* Hints that fetch memory into the caches before it is needed. */
#ifndef OPENMP_PREFETCH_H
#define OPENMP_PREFETCH_H

#include "machine.h"

#include <segsum/sdk/dispatch.h>
#include <stdbool.h>

/* A hint reads nothing, so it may point anywhere. */
static inline const void *beyond(const void *from, int64_t bytes) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): pointer arithmetic could overflow
    return (const void *)((uintptr_t)from + (uintptr_t)bytes);
}

/* Into the second cache, which can wait for more lines at once than the first. On Zen 4 that reads
 * memory up to half as fast again. */
static inline void prefetch(const void *from, int64_t bytes_ahead) {
    __builtin_prefetch(beyond(from, bytes_ahead), 0, 2);
}

/* Into the first cache, for data that is likely to be in some cache already. */
static inline void prefetch_near(const void *from, int64_t bytes_ahead) {
    __builtin_prefetch(beyond(from, bytes_ahead), 0, 3);
}

/* For data that is read once, and should push nothing else out of the caches. */
static inline void prefetch_once(const void *from, int64_t bytes_ahead) {
    __builtin_prefetch(beyond(from, bytes_ahead), 0, 0);
}

ALWAYS_INLINE void prefetch_span(const void *from, int64_t bytes, int64_t bytes_ahead) {
    for (int64_t byte = 0; byte < bytes; byte += CACHE_LINE_BYTES)
        prefetch(beyond(from, byte), bytes_ahead);
}

/* For a row that an index names, and that may be in a cache or not. */
ALWAYS_INLINE void prefetch_row(const void *table, int64_t offset, int64_t bytes, bool is_far) {
    if (is_far)
        prefetch_span(table, bytes, offset);
    else
        for (int64_t byte = 0; byte < bytes; byte += CACHE_LINE_BYTES)
            prefetch_near(beyond(table, byte), offset);
}

static inline bool is_zen3(void) {
#if HAS_AVX && (__GNUC__ >= 11 || __clang_major__ >= 12) /* which know the name */
    return __builtin_cpu_is("znver3");
#else
    return false;
#endif
}

/* How far to prefetch in a loop that goes through its input in order, with few branches. */
typedef struct {
    int32_t reading, with_stores;
} streaming_distances;

/* Zen 3 follows a loop that only adds through memory by itself, and is 5 to 10% faster when no hint
 * runs far ahead. If nothing is stored, the distance even points back, at lines that are in the
 * cache: a large loop loses less to such a hint than to a branch around it. */
static inline streaming_distances distances_for(const segsum_call *call) {
    const bool only_adds =
        segsum_element_size(call->dtype) >= sizeof(float) && !segsum_takes_extreme(call);
    if (only_adds && call->values->bytes >= UNCACHED_INPUT_BYTES && is_zen3())
        return (streaming_distances){-PREFETCH_BYTES, CLOSE_PREFETCH_BYTES};
    return (streaming_distances){PREFETCH_BYTES, PREFETCH_BYTES};
}

/* The same for each of STREAM_COUNT streams, where 0 is no hint at all. */
static inline int64_t distance_in_streams(void) {
    return is_zen3() ? 0 : STREAM_PREFETCH_BYTES;
}

#endif
