/* The plugin table of a CUDA plugin: everything but the kernels. */
#include "probe.h"
#include "twin.h"

#include <memory>
#include <segsum/sdk/message.h>
#include <string>

namespace segsum {
namespace {

/* L2 does not evict strictly the oldest line, so a flush reads several times its size. */
constexpr size_t FLUSH_CACHE_SIZES = 4;

/* This file is linked into each plugin, so each has its own. */
CudaKernels own_kernels;

struct Session {
    Device device = {};
    int index = 0;
    int *probe_sink = nullptr;
    cudaEvent_t start = nullptr, stop = nullptr;
    segsum_buffer flush = {}; /* allocated on first use */
};

segsum_status status_of(cudaError_t error, const char *action, char *message) {
    if (error == cudaSuccess)
        return SEGSUM_OK;
    cudaGetLastError(); /* or the next launch would report it again */
    return SEGSUM_FAIL(
        message, error == cudaErrorMemoryAllocation ? SEGSUM_OUT_OF_MEMORY : SEGSUM_DEVICE_FAULT,
        "cannot %s: %s (%s)", action, cudaGetErrorString(error), cudaGetErrorName(error));
}

/* CUDA's current device belongs to the thread, and the host may change threads between calls. */
template <class Work>
segsum_status on_device(void *device, const char *action, char *message, Work work) {
    Session &session = *static_cast<Session *>(device);
    const cudaError_t error = cudaSetDevice(session.index);
    return status_of(error == cudaSuccess ? work(session) : error, action, message);
}

segsum_status count_devices(int32_t *count, char *message) {
    *count = 0; /* CUDA leaves it unwritten on failure */
    const cudaError_t error = cudaGetDeviceCount(count);
    if (error == cudaErrorInsufficientDriver)
        return SEGSUM_FAIL(message, SEGSUM_UNAVAILABLE,
                           "no NVIDIA driver, or one too old for CUDA %d", CUDART_VERSION / 1000);
    return status_of(error, "find a CUDA device", message) ? SEGSUM_UNAVAILABLE : SEGSUM_OK;
}

cudaError_t describe(Session &session, segsum_device_info &info) {
    cudaDeviceProp properties;
    int driver = 0;
    SEGSUM_CUDA_TRY(cudaGetDeviceProperties(&properties, session.index));
    SEGSUM_CUDA_TRY(cudaDriverGetVersion(&driver));
    snprintf(info.name, sizeof info.name, "%s", properties.name);
    info.kind = SEGSUM_KIND_GPU;
    snprintf(info.driver, sizeof info.driver, "CUDA %d.%d", driver / 1000, driver % 1000 / 10);
    snprintf(info.configuration, sizeof info.configuration, "sm_%d%d, %d multiprocessors",
             properties.major, properties.minor, properties.multiProcessorCount);
    info.cache_bytes = properties.l2CacheSize;
    session.flush.bytes = FLUSH_CACHE_SIZES * info.cache_bytes;
    session.device.multiprocessor_count = properties.multiProcessorCount;
    return cudaSuccess;
}

cudaError_t acquire(Session &session) {
    SEGSUM_CUDA_TRY(cudaMalloc(&session.device.invalid_index, sizeof(int)));
    SEGSUM_CUDA_TRY(cudaMemset(session.device.invalid_index, 0, sizeof(int)));
    SEGSUM_CUDA_TRY(cudaMalloc(&session.probe_sink, sizeof(int)));
    SEGSUM_CUDA_TRY(cudaEventCreate(&session.start));
    return cudaEventCreate(&session.stop);
}

/* Here and in release(), CUDA fails only after a fault that was already reported. */
void close(void *device) {
    const std::unique_ptr<Session> session(static_cast<Session *>(device));
    cudaSetDevice(session->index);
    cudaFree(session->device.invalid_index);
    cudaFree(session->probe_sink);
    cudaFree(session->flush.handle);
    for (cudaEvent_t event : {session->start, session->stop})
        if (event)
            cudaEventDestroy(event);
}

/* Says more than CUDA does about the two refusals that a user can do something about. */
void explain_refusal(cudaError_t error, const segsum_device_info &info, char *message) {
    if (error == cudaErrorNoKernelImageForDevice || error == cudaErrorUnsupportedPtxVersion)
        snprintf(message, SEGSUM_MESSAGE_SIZE,
                 "%s has no code that %s (%s; %s) can run: it was built with CUDA %d.%d for %s. "
                 "Add this GPU to CMAKE_CUDA_ARCHITECTURES",
                 own_kernels.name, info.name, info.configuration, info.driver,
                 CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10, built_architectures().c_str());
    else if (error == cudaErrorDevicesUnavailable)
        snprintf(message, SEGSUM_MESSAGE_SIZE,
                 "the GPU takes no further process (cudaErrorDevicesUnavailable). Its compute mode "
                 "may be exclusive, as `nvidia-smi -q -d COMPUTE` shows; bench and gate need the "
                 "default mode, since they keep several processes open on it");
}

cudaError_t start(Session &session, segsum_device_info &info) {
    SEGSUM_CUDA_TRY(cudaSetDevice(session.index));
    SEGSUM_CUDA_TRY(describe(session, info));
    SEGSUM_CUDA_TRY(acquire(session));
    return try_a_kernel();
}

segsum_status open(const segsum_open_request *request, void **device, segsum_device_info *info,
                   char *message) {
    int32_t count = 0;
    if (request->option_count > 0)
        return SEGSUM_FAIL(message, SEGSUM_BAD_OPTION, "unknown option '%s': %s takes none",
                           segsum_option_at(request, 0)->key, own_kernels.name);
    if (const segsum_status status = count_devices(&count, message))
        return status;
    if (request->device_index < 0 || request->device_index >= count)
        return SEGSUM_FAIL(message, SEGSUM_UNAVAILABLE, "no CUDA device %d: found %d",
                           request->device_index, count);

    auto *opened = new Session{{}, request->device_index};
    if (const cudaError_t error = start(*opened, *info)) {
        status_of(error, "open the device", message);
        explain_refusal(error, *info, message);
        close(opened);
        return SEGSUM_UNAVAILABLE;
    }
    *device = opened;
    return SEGSUM_OK;
}

segsum_status run(void *device, const segsum_call *call, char *message) {
    return on_device(device, "launch a kernel", message, [&](Session &session) {
        SEGSUM_CUDA_TRY(own_kernels.enqueue(session.device, *call));
        return cudaGetLastError(); /* where <<<>>> leaves its errors */
    });
}

size_t workspace_size(void * /*device*/, const segsum_call *call) {
    return own_kernels.workspace_size ? own_kernels.workspace_size(*call) : 0;
}

segsum_status synchronise(void *device, char *message) {
    int invalid = 0;
    const segsum_status status = on_device(device, "finish a kernel", message, [&](Session &it) {
        int *flag = it.device.invalid_index;
        SEGSUM_CUDA_TRY(cudaDeviceSynchronize());
        SEGSUM_CUDA_TRY(cudaMemcpy(&invalid, flag, sizeof invalid, cudaMemcpyDeviceToHost));
        return invalid ? cudaMemset(flag, 0, sizeof invalid) : cudaSuccess;
    });
    return status == SEGSUM_OK && invalid ? SEGSUM_INVALID_INDEX : status;
}

segsum_status allocate(void *device, size_t bytes, void **handle, char *message) {
    const std::string action = "allocate " + std::to_string(bytes) + " bytes of device memory";
    return on_device(device, action.c_str(), message,
                     [&](Session &) { return cudaMalloc(handle, bytes); });
}

void release(void *device, void *handle) {
    cudaSetDevice(static_cast<Session *>(device)->index);
    cudaFree(handle);
}

segsum_status upload(void *device, const segsum_buffer *to, const void *from, char *message) {
    return on_device(device, "copy to the device", message, [&](Session &) {
        SEGSUM_CUDA_TRY(cudaMemcpy(segsum_address(to), from, to->bytes, cudaMemcpyHostToDevice));
        return cudaDeviceSynchronize(); /* a copy from pageable memory returns once it is staged */
    });
}

segsum_status download(void *device, void *to, const segsum_buffer *from, char *message) {
    return on_device(device, "copy from the device", message, [&](Session &) {
        return cudaMemcpy(to, segsum_address(from), from->bytes, cudaMemcpyDeviceToHost);
    });
}

segsum_status zero(void *device, const segsum_buffer *buffer, char *message) {
    return on_device(device, "zero a buffer", message, [&](Session &) {
        return cudaMemsetAsync(segsum_address(buffer), 0, buffer->bytes);
    });
}

segsum_status start_timer(void *device, char *message) {
    return on_device(device, "start the timer", message,
                     [](Session &session) { return cudaEventRecord(session.start); });
}

segsum_status stop_timer(void *device, double *seconds, char *message) {
    return on_device(device, "stop the timer", message, [&](Session &session) {
        float milliseconds = 0;
        SEGSUM_CUDA_TRY(cudaEventRecord(session.stop));
        SEGSUM_CUDA_TRY(cudaEventSynchronize(session.stop));
        SEGSUM_CUDA_TRY(cudaEventElapsedTime(&milliseconds, session.start, session.stop));
        *seconds = milliseconds * 1e-3;
        return cudaSuccess;
    });
}

segsum_status read_probe(void *device, const segsum_call *call, char *message) {
    return on_device(device, "launch the read probe", message,
                     [&](Session &session) { return stream_call(*call, session.probe_sink); });
}

/* By reading: a write would leave dirty lines, for the timed kernel to write back. */
segsum_status flush_cache(void *device, char *message) {
    return on_device(device, "flush the cache", message, [](Session &session) {
        segsum_buffer &flush = session.flush;
        if (!flush.handle) {
            SEGSUM_CUDA_TRY(cudaMalloc(&flush.handle, flush.bytes));
            SEGSUM_CUDA_TRY(cudaMemset(flush.handle, 1, flush.bytes));
        }
        return stream_buffer(flush, session.probe_sink);
    });
}

segsum_plugin make_table(const CudaKernels &kernels, const segsum_claim *claims,
                         size_t claim_count) {
    own_kernels = kernels;
    segsum_plugin table = {sizeof table, SEGSUM_PLUGIN_ABI, SEGSUM_CLOCK_MEASURED, kernels.name,
                           claims,       claim_count,       sizeof *claims,        run};
    table.description = kernels.description;
    table.workspace_size = workspace_size;
    table.count_devices = count_devices;
    table.open = open;
    table.close = close;
    table.synchronise = synchronise;
    table.allocate = allocate;
    table.release = release;
    table.upload = upload;
    table.download = download;
    table.zero = zero;
    table.start_timer = start_timer;
    table.stop_timer = stop_timer;
    table.read_probe = read_probe;
    table.flush_cache = flush_cache;
#ifdef SEGSUM_CUDA_TWIN
    twin::adapt(table);
#endif
    return table;
}

} // namespace

const segsum_plugin *cuda_plugin(const CudaKernels &kernels, const segsum_claim *claims,
                                 size_t claim_count) {
    static const segsum_plugin table = make_table(kernels, claims, claim_count);
    return &table;
}

} // namespace segsum
