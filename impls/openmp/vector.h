/* Vectors of segsum_value in the compiler's own notation, and how they load and store.
 *
 * Loads are unaligned and start from an element's index, never from its address, so a buffer's
 * alignment changes no bit. To load fewer values than a vector holds, the kernels load it whole
 * and mask it, and take a slower way only where that would pass the end of the buffer. */
#ifndef OPENMP_VECTOR_H
#define OPENMP_VECTOR_H

#include "tuning.h"

#include <segsum/sdk/dtype.h>
#include <string.h>

#ifdef TIER_AVX2
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif
#define LANES (VECTOR_BYTES / SEGSUM_VALUE_SIZE)

/* For functions that a constant argument specialises. */
#define ALWAYS_INLINE static inline __attribute__((always_inline))

typedef segsum_value vector __attribute__((vector_size(VECTOR_BYTES)));
typedef int32_t int32_vector __attribute__((vector_size(VECTOR_BYTES)));
typedef uint32_t uint32_vector __attribute__((vector_size(VECTOR_BYTES)));
typedef uint64_t uint64_vector __attribute__((vector_size(VECTOR_BYTES)));
enum { LINE_WIDTH = CACHE_LINE_BYTES / SEGSUM_VALUE_SIZE };
enum { INT32_LANES = VECTOR_BYTES / 4, INT64_LANES = VECTOR_BYTES / 8 };

static inline vector load(const segsum_value *from) {
    vector loaded;
    memcpy(&loaded, from, sizeof loaded);
    return loaded;
}

static inline int32_vector load_int32(const int32_t *from) {
    int32_vector loaded;
    memcpy(&loaded, from, sizeof loaded);
    return loaded;
}

static inline uint64_vector load_uint64(const uint64_t *from) {
    uint64_vector loaded;
    memcpy(&loaded, from, sizeof loaded);
    return loaded;
}

static inline void store(segsum_value *to, vector stored) {
    memcpy(to, &stored, sizeof stored);
}

static inline void store_uint32(int32_t *to, uint32_vector stored) {
    memcpy(to, &stored, sizeof stored);
}

/* Leaves out the lanes from `limit` on. */
static inline void store_before(segsum_value *to, const segsum_value *limit, vector stored) {
    if (__builtin_expect(limit - to >= LANES, 1))
        store(to, stored);
    else if (to < limit)
        memcpy(to, (vector[]){stored}, (size_t)(limit - to) * sizeof *to);
}

static inline int64_t values_to_alignment(const segsum_value *from) {
    return (int64_t)(-(uintptr_t)from % VECTOR_BYTES / SEGSUM_VALUE_SIZE);
}

/* A store to an aligned address that skips the cache, and so need not read the line first.
 * finish_uncached_stores() must follow before another thread looks. */
static inline void store_uncached(segsum_value *to, vector stored) {
#ifdef TIER_AVX2
    __asm__("vmovntps %1, %0" : "=m"(*(vector *)to) : "x"(stored));
#else
    store(to, stored);
#endif
}

static inline void finish_uncached_stores(void) {
#ifdef TIER_AVX2
    __builtin_ia32_sfence();
#endif
}

/* The vector at values[first], with zero in the lanes from values[count] on. Clearing their bits,
 * unlike multiplying by 0, also removes a neighbour's NaN. */
static inline vector load_masked(const segsum_value *values, int first, int32_t count) {
    int32_vector positions = {0};
    for (int word = 0; word < INT32_LANES; word++)
        positions[word] = first + word * LANES / INT32_LANES;
    return (vector)((int32_vector)load(values + first) & (count > positions));
}

/* A hint that reads nothing, so it may point anywhere. */
static inline void prefetch(const void *from, int64_t bytes_ahead) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): pointer arithmetic could overflow
    __builtin_prefetch((const void *)((uintptr_t)from + (uintptr_t)bytes_ahead));
}

ALWAYS_INLINE void prefetch_span(const void *from, int64_t bytes, int64_t bytes_ahead) {
    for (int64_t byte = 0; byte < bytes; byte += CACHE_LINE_BYTES)
        prefetch(from, bytes_ahead + byte);
}

/* How far to prefetch in a loop that does little but read in order. Zen 3 follows such a loop a
 * tenth faster when no hint runs ahead of it. So there the distance points back, at lines that are
 * in the cache: a large loop loses less to such a hint than to a branch around it. */
static inline int64_t streaming_distance(int64_t bytes_ahead) {
#ifdef TIER_AVX2
    if (__builtin_cpu_is("znver3"))
        return -bytes_ahead;
#endif
    return bytes_ahead;
}

#endif
