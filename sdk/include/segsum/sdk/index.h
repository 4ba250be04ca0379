/* Reading a call's indices. */
#ifndef SEGSUM_SDK_INDEX_H
#define SEGSUM_SDK_INDEX_H

#include <segsum/plugin.h>
#include <stdbool.h>

#ifdef __CUDACC__
#define SEGSUM_ANYWHERE __host__ __device__
#else
#define SEGSUM_ANYWHERE
#endif

/* Indices of either dtype, for a kernel that claims SEGSUM_EITHER_INDICES. */
typedef struct {
    const void *data;
    bool is_int32;
} segsum_indices;

/* `buffer` is the call's indices or its gather. */
static inline segsum_indices segsum_indices_in(const segsum_call *call,
                                               const segsum_buffer *buffer) {
    const segsum_indices indices = {segsum_address(buffer), call->index_dtype == SEGSUM_INT32};
    return indices;
}

static inline SEGSUM_ANYWHERE int64_t segsum_index_at(segsum_indices indices, int64_t position) {
    return indices.is_int32 ? ((const int32_t *)indices.data)[position]
                            : ((const int64_t *)indices.data)[position];
}

/* A kernel that works in its caller's memory may find that another thread changes the indices
 * during the call. The output is then unspecified, but the kernel must stay within its buffers: so
 * it has to follow the very number that it checked.
 *
 * A compiler may repeat a plain read between the check and the use, but not once the number has
 * passed through assembly, as it does here. A volatile read would cost GCC's loops a counter. */
static inline int64_t segsum_read_once(int64_t index) {
    __asm__("" : "+r"(index));
    return index;
}

#endif
