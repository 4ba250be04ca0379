/* The fastest way that we know to move a call's bytes: one launch, 16-byte accesses, and all of a
 * thread's loads in flight before it looks at any. */
#include "probe.h"

#include <algorithm>

namespace segsum {
namespace {

constexpr int BLOCK_THREADS = 256;
/* 128 bytes a thread: several times what covers the latency of an H100's memory. */
constexpr int THREAD_LOADS = 8;
constexpr int BLOCK_LOADS = BLOCK_THREADS * THREAD_LOADS;
/* Any number will do. The compiler cannot rule it out, so it must keep the loads. */
constexpr unsigned UNLIKELY_DIGEST = 0x5e65b3a1;

struct Span {
    uint4 *vectors;
    int64_t count;
    int64_t first_block, end_block;
};

/* Leaves out the few bytes at either end that fill no aligned vector. */
Span span_of(const segsum_buffer &buffer, int64_t first_block) {
    char *start = address<char>(&buffer);
    const size_t skipped =
        std::min(buffer.bytes, -reinterpret_cast<uintptr_t>(start) % sizeof(uint4));
    const auto count = static_cast<int64_t>((buffer.bytes - skipped) / sizeof(uint4));
    return {reinterpret_cast<uint4 *>(start + skipped), count, first_block,
            first_block + divide_up(count, BLOCK_LOADS)};
}

/* Asking for no more than four blocks at once leaves ptxas the registers for all the loads. */
__global__ void __launch_bounds__(BLOCK_THREADS, 4)
    stream_spans(Span first, Span second, Span written, int *sink) {
    const Span span = blockIdx.x < first.end_block    ? first
                      : blockIdx.x < second.end_block ? second
                                                      : written;
    const int64_t start = (blockIdx.x - span.first_block) * BLOCK_LOADS + threadIdx.x;
    if (blockIdx.x >= written.first_block) {
#pragma unroll
        for (int i = 0; i < THREAD_LOADS; i++)
            if (start + i * BLOCK_THREADS < span.count)
                span.vectors[start + i * BLOCK_THREADS] = {};
        return;
    }

    uint4 loaded[THREAD_LOADS] = {};
#pragma unroll
    for (int i = 0; i < THREAD_LOADS; i++)
        if (start + i * BLOCK_THREADS < span.count)
            loaded[i] = span.vectors[start + i * BLOCK_THREADS];

    unsigned digest = 0;
#pragma unroll
    for (const uint4 &vector : loaded)
        digest ^= vector.x ^ vector.y ^ vector.z ^ vector.w;
    if (digest == UNLIKELY_DIGEST)
        *sink = 1;
}

__global__ void do_nothing() {}

} // namespace

cudaError_t stream_buffers(const segsum_buffer &first, const segsum_buffer &second,
                           const segsum_buffer &written, int *sink) {
    const Span a = span_of(first, 0);
    const Span b = span_of(second, a.end_block);
    const Span c = span_of(written, b.end_block);
    return launch(stream_spans, {blocks_for(c.end_block), BLOCK_THREADS}, a, b, c, sink);
}

cudaError_t try_a_kernel() {
    SEGSUM_CUDA_TRY(launch(do_nothing, {1, 1}));
    return cudaDeviceSynchronize();
}

std::string built_architectures() {
    std::string names;
#ifdef __CUDA_ARCH_LIST__
    for (const int architecture : {__CUDA_ARCH_LIST__})
        names += (names.empty() ? "sm_" : ", sm_") + std::to_string(architecture / 10);
#endif
    return names;
}

} // namespace segsum
