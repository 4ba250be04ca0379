/* Hints that fetch memory into the caches before it is needed. */
#ifndef OPENMP_PREFETCH_H
#define OPENMP_PREFETCH_H

#include "machine.h"
#include "x86/zen.h"

#include <segsum/sdk/dispatch.h>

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

/* How far to prefetch in a loop that goes through its input in order, with few branches. */
typedef struct {
    int32_t reading, with_stores;
} streaming_distances;

/* To fetch nothing, a distance points back, at lines that are in the cache: a large loop loses less
 * to such a hint than to a branch around it. */
static inline streaming_distances distances_for(const segsum_call *call) {
    const bool only_adds =
        segsum_element_size(call->dtype) >= sizeof(float) && !segsum_takes_extreme(call);
    if (only_adds && call->values->bytes >= UNCACHED_INPUT_BYTES && follows_streams())
        return (streaming_distances){-PREFETCH_BYTES, ZEN_PREFETCH_BYTES};
    return (streaming_distances){PREFETCH_BYTES, PREFETCH_BYTES};
}

/* The same for each of STREAM_COUNT streams, where 0 is no hint at all. */
static inline int64_t distance_in_streams(void) {
    return follows_streams() ? 0 : STREAM_PREFETCH_BYTES;
}

#endif
