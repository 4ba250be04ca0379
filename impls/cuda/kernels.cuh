#ifndef CUDA_KERNELS_CUH
#define CUDA_KERNELS_CUH

#include <segsum/sdk/cuda.h>

using segsum::address;
using segsum::blocks_for;
using segsum::Device;
using segsum::divide_up;
using segsum::launch;
using segsum::with_value_type;

constexpr int WARP_THREADS = 32;
constexpr unsigned WHOLE_WARP = ~0U;
/* Small enough that a multiprocessor holds several blocks, some loading while others add. */
constexpr int BLOCK_THREADS = 256;
constexpr int BLOCK_WARPS = BLOCK_THREADS / WARP_THREADS;
/* The most that a thread can load at once. */
constexpr int VECTOR_BYTES = 16;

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

cudaError_t ragged(const Device &device, const segsum_call &call);
cudaError_t sorted(const Device &device, const segsum_call &call);
cudaError_t unsorted(const Device &device, const segsum_call &call);
cudaError_t axis(const segsum_call &call);

size_t axis_workspace_size(const segsum_call &call);

#endif
