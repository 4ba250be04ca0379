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
/* Any number that fits every word will do. The compiler cannot rule it out, so it must keep the
 * loads. */
constexpr unsigned UNLIKELY_DIGEST = 0xb3a1;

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

/* A bag's rows, one after another, in the widest words that they divide into. */
struct Gathered {
    const char *table;
    const void *gather;
    bool has_int32_indices;
    int word_bytes;
    int64_t row_words, word_count;
};

Gathered gathered_of(const segsum_call &call) {
    const size_t row_bytes = call.width * segsum_element_size(call.dtype);
    const size_t all = row_bytes | reinterpret_cast<uintptr_t>(segsum_address(call.values));
    const int word_bytes = all % sizeof(uint4) == 0 ? 16 : all % sizeof(unsigned) == 0 ? 4 : 2;
    const auto row_words = static_cast<int64_t>(row_bytes / word_bytes);
    return {address<char>(call.values),
            segsum_address(call.gather),
            call.index_dtype == SEGSUM_INT32,
            word_bytes,
            row_words,
            call.gather_count * row_words};
}

__device__ unsigned digest_of(unsigned word) {
    return word;
}

__device__ unsigned digest_of(const uint4 &vector) {
    return vector.x ^ vector.y ^ vector.z ^ vector.w;
}

/* Loads the words from `start` on, a block's width apart. `next()` gives each one's address. */
template <class Word, class Next>
__device__ unsigned read_words(int64_t start, int64_t count, Next next) {
    const Word *addresses[THREAD_LOADS] = {};
#pragma unroll
    for (int i = 0; i < THREAD_LOADS; i++)
        if (start + i * BLOCK_THREADS < count)
            addresses[i] = next(i);
    Word loaded[THREAD_LOADS] = {};
#pragma unroll
    for (int i = 0; i < THREAD_LOADS; i++)
        if (start + i * BLOCK_THREADS < count)
            loaded[i] = *addresses[i];
    unsigned digest = 0;
#pragma unroll
    for (const Word &word : loaded)
        digest ^= digest_of(word);
    return digest;
}

template <class Word>
__device__ unsigned read_gathered(const Gathered &rows) {
    const int64_t start = int64_t{blockIdx.x} * BLOCK_LOADS + threadIdx.x;
    /* Both advance by a fixed stride, which saves a division for each load. */
    int64_t term = start / rows.row_words, word = start % rows.row_words;
    const int64_t term_stride = BLOCK_THREADS / rows.row_words;
    const int64_t word_stride = BLOCK_THREADS % rows.row_words;
    return read_words<Word>(start, rows.word_count, [&](int) {
        const int64_t row = rows.has_int32_indices
                                ? static_cast<const int32_t *>(rows.gather)[term]
                                : static_cast<const int64_t *>(rows.gather)[term];
        const Word *found =
            reinterpret_cast<const Word *>(rows.table) + row * rows.row_words + word;
        const bool wraps = word + word_stride >= rows.row_words;
        term += term_stride + wraps;
        word += word_stride - (wraps ? rows.row_words : 0);
        return found;
    });
}

/* The blocks before the first span's read the gathered rows. Asking for no more than three blocks
 * at once leaves ptxas the registers for all the loads. */
__global__ void __launch_bounds__(BLOCK_THREADS, 3)
    stream_spans(Gathered rows, Span first, Span second, Span written, int *sink) {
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

    unsigned digest;
    if (blockIdx.x >= first.first_block)
        digest = read_words<uint4>(start, span.count,
                                   [&](int i) { return &span.vectors[start + i * BLOCK_THREADS]; });
    else if (rows.word_bytes == sizeof(uint4))
        digest = read_gathered<uint4>(rows);
    else if (rows.word_bytes == sizeof(unsigned))
        digest = read_gathered<unsigned>(rows);
    else
        digest = read_gathered<uint16_t>(rows);
    if (digest == UNLIKELY_DIGEST)
        *sink = 1;
}

__global__ void do_nothing() {}

cudaError_t stream(const Gathered &rows, const segsum_buffer &first, const segsum_buffer &second,
                   const segsum_buffer &written, int *sink) {
    const Span a = span_of(first, divide_up(rows.word_count, BLOCK_LOADS));
    const Span b = span_of(second, a.end_block);
    const Span c = span_of(written, b.end_block);
    return launch(stream_spans, {blocks_for(c.end_block), BLOCK_THREADS}, rows, a, b, c, sink);
}

} // namespace

cudaError_t stream_call(const segsum_call &call, int *sink) {
    if (call.kernel == SEGSUM_BAG)
        return stream(gathered_of(call), *call.weights, *call.indices, *call.output, sink);
    return stream({}, *call.values, *call.indices, *call.output, sink);
}

cudaError_t stream_buffer(const segsum_buffer &buffer, int *sink) {
    return stream({}, buffer, {}, {}, sink);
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
