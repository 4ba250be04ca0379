/* The caller's indices, int32 or int64, are read where they lie. All threads take the same side of
 * the test of their width, so it costs next to nothing, and no kernel is built twice. */
#ifndef CUDA_INDICES_CUH
#define CUDA_INDICES_CUH

#include "kernels.cuh"

#include <segsum/sdk/index.h>

/* What a batch holds in a place that has no index. Unsorted drops such an id. */
constexpr int64_t NO_INDEX = -1;

/* Of the `count` indices from `offset` on, loads those at first, first + stride and so on. The
 * width is tested once for all of them, so that they are in flight together. */
template <int BATCH>
__device__ void load_indices(int64_t (&batch)[BATCH], segsum_indices indices, int64_t offset,
                             int count, int first, int stride) {
    const auto load_from = [&](const auto *data) {
        data += offset + first;
#pragma unroll
        for (int k = 0; k < BATCH; k++, data += stride) {
            const int place = first + k * stride;
            batch[k] = place >= 0 && place < count ? __ldg(data) : NO_INDEX;
        }
    };
    if (indices.is_int32)
        load_from(static_cast<const int32_t *>(indices.data));
    else
        load_from(static_cast<const int64_t *>(indices.data));
}

#endif
