/* Reads a call's indices where they lie, whether they are int32 or int64. */
#ifndef OPENMP_INDICES_H
#define OPENMP_INDICES_H

#include "partition.h"
#include "vectors/integers.h"
#include "vectors/prefetch.h"

#include <segsum/sdk/index.h>

static inline int64_t index_size(segsum_indices list) {
    return list.is_int32 ? sizeof(int32_t) : sizeof(int64_t);
}

static inline segsum_indices indices_from(segsum_indices list, int64_t position) {
    return (segsum_indices){(const char *)list.data + position * index_size(list), list.is_int32};
}

/* Calls an inlined function in one of two places, so that its loops need not test the dtype. */
#define WITH_CONSTANT_INDEX_DTYPE(function, list, ...)                                             \
    ((list).is_int32 ? function((segsum_indices){(list).data, true}, __VA_ARGS__)                  \
                     : function((segsum_indices){(list).data, false}, __VA_ARGS__))

/* Another thread may change the indices during a call, so a kernel has to follow the very number
 * that it checked. So these two read once. */
static inline int64_t read_index(segsum_indices list, int64_t position) {
    return segsum_read_once(segsum_index_at(list, position));
}

/* As many as fill a vector. */
static inline uint64_vector read_vector(segsum_indices list, int64_t position) {
    typedef uint64_vector unaligned __attribute__((aligned(sizeof(int32_t)), may_alias));
    return *(const volatile unaligned *)indices_from(list, position).data;
}

#endif
