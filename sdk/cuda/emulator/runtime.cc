/* The CUDA runtime's host calls, for one device whose memory is the heap. */
#include "scheduler.h"

#include <cstdlib>
#include <utility>

namespace emulator = segsum::emulator;

namespace {

/* Few, so that small inputs already make a grid-stride loop go round. */
constexpr int MULTIPROCESSORS = 2;
constexpr int CACHE_BYTES = 64 << 10;
constexpr size_t MAX_ALLOCATION_BYTES = size_t{1} << 30;
/* These are a real device's. */
constexpr size_t ALLOCATION_ALIGNMENT = 256;
constexpr size_t MAX_SHARED_BYTES = 48 << 10;
constexpr dim3 MAX_GRID(INT32_MAX, 65535, 65535), MAX_BLOCK(1024, 1024, 64);

cudaError_t last_error = cudaSuccess;

cudaError_t fail(cudaError_t error) {
    return last_error = error;
}

bool fits(dim3 size, dim3 limit, uint64_t total_limit) {
    const uint64_t total = uint64_t{size.x} * size.y * size.z;
    return size.x <= limit.x && size.y <= limit.y && size.z <= limit.z && total > 0 &&
           total <= total_limit;
}

struct ErrorWords {
    const char *name, *text;
};

ErrorWords words_for(cudaError_t error) {
    switch (error) {
    case cudaSuccess:
        return {"cudaSuccess", "no error"};
    case cudaErrorInvalidValue:
        return {"cudaErrorInvalidValue", "invalid argument"};
    case cudaErrorMemoryAllocation:
        return {"cudaErrorMemoryAllocation", "out of memory"};
    case cudaErrorInvalidConfiguration:
        return {"cudaErrorInvalidConfiguration", "no GPU takes that grid, block or shared memory"};
    case cudaErrorLaunchFailure:
        return {"cudaErrorLaunchFailure", emulator::fault().c_str()};
    default:
        return {"cudaErrorUnknown", "unknown error"};
    }
}

} // namespace

cudaError_t emulator::launch(const cudaLaunchConfig_t &config,
                             const std::function<void()> &kernel) {
    if (!fits(config.gridDim, MAX_GRID, INT32_MAX) ||
        !fits(config.blockDim, MAX_BLOCK, MAX_BLOCK_THREADS) ||
        config.dynamicSmemBytes > MAX_SHARED_BYTES)
        return fail(cudaErrorInvalidConfiguration);
    if (fault().empty())
        run_grid(config, kernel);
    return cudaDeviceSynchronize();
}

const char *cudaGetErrorName(cudaError_t error) {
    return words_for(error).name;
}

const char *cudaGetErrorString(cudaError_t error) {
    return words_for(error).text;
}

cudaError_t cudaGetLastError() {
    return std::exchange(last_error, cudaSuccess);
}

cudaError_t cudaGetDeviceCount(int *count) {
    *count = 1;
    return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
    return device == 0 ? cudaSuccess : fail(cudaErrorInvalidValue);
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int device) {
    const cudaDeviceProp emulated = {"CUDA emulated on the CPU", MULTIPROCESSORS, CACHE_BYTES};
    *properties = emulated;
    return cudaSetDevice(device);
}

cudaError_t cudaDriverGetVersion(int *version) {
    *version = CUDART_VERSION;
    return cudaSuccess;
}

cudaError_t cudaDeviceSynchronize() {
    return emulator::fault().empty() ? cudaSuccess : fail(cudaErrorLaunchFailure);
}

cudaError_t cudaMalloc(void **pointer, size_t bytes) {
    if (bytes > MAX_ALLOCATION_BYTES || posix_memalign(pointer, ALLOCATION_ALIGNMENT, bytes) != 0)
        return fail(cudaErrorMemoryAllocation);
    memset(*pointer, emulator::JUNK_BYTE, bytes);
    /* A case starts by allocating, so it meets the same orders alone as in a longer run. */
    emulator::rewind_order();
    /* segsum drops what was printed whenever it loads new buffers, so the notes are due again. */
    emulator::forget_notes();
    return cudaSuccess;
}

cudaError_t cudaFree(void *pointer) {
    free(pointer);
    return cudaSuccess;
}

cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, cudaMemcpyKind /*kind*/) {
    if (bytes > 0)
        memcpy(to, from, bytes);
    return cudaDeviceSynchronize();
}

cudaError_t cudaMemset(void *to, int byte, size_t bytes) {
    if (bytes > 0)
        memset(to, byte, bytes);
    return cudaDeviceSynchronize();
}

cudaError_t cudaMemsetAsync(void *to, int byte, size_t bytes, cudaStream_t /*stream*/) {
    return cudaMemset(to, byte, bytes);
}

struct EmulatedEvent {
    bool recorded = false;
};

cudaError_t cudaEventCreate(cudaEvent_t *event) {
    *event = new EmulatedEvent;
    return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
    delete event;
    return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t /*stream*/) {
    event->recorded = true;
    return cudaDeviceSynchronize();
}

cudaError_t cudaEventSynchronize(cudaEvent_t /*event*/) {
    return cudaDeviceSynchronize();
}

cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t stop) {
    *milliseconds = 0;
    return start->recorded && stop->recorded ? cudaSuccess : fail(cudaErrorInvalidValue);
}
