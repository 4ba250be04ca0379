#ifndef CUDA_KERNELS_CUH
#define CUDA_KERNELS_CUH

#include <segsum/sdk/cuda.h>

using segsum::address;
using segsum::blocks_for;
using segsum::Device;
using segsum::divide_up;
using segsum::launch;

constexpr int WARP_THREADS = 32;
constexpr unsigned WHOLE_WARP = ~0U;
/* Small enough that a multiprocessor holds several blocks, some loading while others add. */
constexpr int BLOCK_THREADS = 256;
constexpr int BLOCK_WARPS = BLOCK_THREADS / WARP_THREADS;
/* The most that a thread can load at once. */
constexpr int VECTOR_BYTES = 16;
/* The least that global memory hands out. */
constexpr int SECTOR_BYTES = 32;

/* For __launch_bounds__: how many blocks must fit a multiprocessor. Left to itself, ptxas makes
 * room for eight, and saves the registers by waiting for one load before it issues the next. */
__host__ __device__ constexpr int resident_blocks(int wanted) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
    return wanted < 4 ? wanted : 4; /* all that sm_75 holds */
#else
    return wanted;
#endif
}

template <class T>
constexpr int VECTOR_LENGTH = VECTOR_BYTES / sizeof(T);

inline bool is_vector_aligned(const void *pointer) {
    return reinterpret_cast<uintptr_t>(pointer) % VECTOR_BYTES == 0;
}

/* The size of the `partial` of reduction.cuh, which is float for a half. */
inline size_t partial_size(segsum_dtype dtype) {
    return dtype & SEGSUM_HALF_DTYPES ? sizeof(float) : segsum_element_size(dtype);
}

/* Hands out the workspace in pieces. With no workspace, it only adds up their sizes. */
struct Workspace {
    char *start;
    size_t used = 0;

    explicit Workspace(const segsum_buffer *buffer = nullptr)
        : start(buffer ? address<char>(buffer) : nullptr) {}

    template <class T = void>
    T *take(size_t bytes) {
        void *piece = start ? start + used : nullptr;
        used += (bytes + SECTOR_BYTES - 1) / SECTOR_BYTES * SECTOR_BYTES;
        return static_cast<T *>(piece);
    }
};

/* Ragged, sorted and bag. */
cudaError_t merge_path(const Device &device, const segsum_call &call);
cudaError_t unsorted(const Device &device, const segsum_call &call);
cudaError_t axis(const segsum_call &call);

size_t merge_path_workspace_size(const segsum_call &call);
size_t unsorted_workspace_size(const segsum_call &call);
size_t axis_workspace_size(const segsum_call &call);

#endif
