#include "harness/worker/stopwatch.h"

#include "core/error.h"
#include "core/tensor.h"
#include "harness/worker/binding.h"
#include "harness/worker/cache_flush.h"
#include "harness/worker/host_clock.h"

#include <string.h>

static segsum_status flush_caches(const plan_executor *executor, char *message) {
    plugin_device *device = executor->device;
    if (device_has_own_memory(device))
        return device->plugin.flush_cache(device->handle, message);
    for (int role = 0; role < executor->buffer_count; role++)
        flush_from_caches(segsum_address(&executor->buffers[role]), executor->buffers[role].bytes);
    return SEGSUM_OK;
}

static segsum_status enqueue_probe(const plan_executor *executor, char *message) {
    segsum_call call = executor->calls[0];
    call.output = &executor->buffers[BUFFER_OUTPUT];
    return executor->device->plugin.read_probe(executor->device->handle, &call, message);
}

/* Adds to the reply's times. */
static segsum_status time_span(plan_executor *executor, bool probe, int64_t call_count,
                               worker_reply *reply) {
    plugin_device *device = executor->device;
    const segsum_plugin *plugin = &device->plugin;
    char *message = reply->message;
    double own_seconds = 0;
    TRY(device_synchronise(device, message));
    const double before_timer = host_clock_seconds();
    if (plugin->start_timer)
        TRY(plugin->start_timer(device->handle, message));
    const double start = host_clock_seconds();
    for (int64_t call = 0; call < call_count; call++)
        TRY(probe ? enqueue_probe(executor, message) : executor_enqueue(executor, message));
    reply->enqueue_seconds += host_clock_seconds() - start;
    if (plugin->start_timer)
        TRY(plugin->stop_timer(device->handle, &own_seconds, message));
    TRY(device_synchronise(device, message));
    const double end = host_clock_seconds();
    reply->seconds += plugin->start_timer ? own_seconds : end - start;
    reply->host_seconds += end - (plugin->start_timer ? before_timer : start);
    return SEGSUM_OK;
}

static segsum_buffer output_element(const plan_executor *executor, int64_t position) {
    const segsum_buffer *whole = &executor->buffers[BUFFER_OUTPUT];
    const size_t size = dtype_size(executor->calls[0].dtype);
    return (segsum_buffer){sizeof *whole, whole->handle, whole->offset + (size_t)position * size,
                           size};
}

static segsum_status prepare(loaded_call *loaded, const timed_calls *calls, char *message) {
    plan_executor *executor = &loaded->executor;
    if (calls->changed_value >= 0)
        TRY(executor_update_value(executor, loaded->shared[BUFFER_VALUES], calls->changed_value,
                                  message));
    uint64_t poison;
    memset(&poison, FIRST_POISON, sizeof poison);
    for (int i = 0; i < calls->witness_count; i++) {
        const segsum_buffer witness = output_element(executor, calls->witnesses[i]);
        TRY(device_upload(executor->device, &witness, &poison, message));
    }
    return SEGSUM_OK;
}

segsum_status stopwatch_time(loaded_call *loaded, const timed_calls *calls, worker_reply *reply) {
    plan_executor *executor = &loaded->executor;
    return_to_own_core();
    TRY(prepare(loaded, calls, reply->message));
    if (!calls->cold)
        TRY(time_span(executor, calls->probe, calls->count, reply));
    for (int64_t call = 0; calls->cold && call < calls->count; call++) {
        TRY(flush_caches(executor, reply->message));
        TRY(time_span(executor, calls->probe, 1, reply));
    }
    for (int i = 0; i < calls->witness_count; i++) {
        const segsum_buffer witness = output_element(executor, calls->witnesses[i]);
        TRY(device_download(executor->device, &reply->witnessed[i], &witness, reply->message));
    }
    return SEGSUM_OK;
}
