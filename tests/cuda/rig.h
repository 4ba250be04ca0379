/* Sends single calls to a plugin, with each buffer ending exactly where its allocation does. */
#ifndef TESTS_CUDA_RIG_H
#define TESTS_CUDA_RIG_H

#include "core/device.h"
#include "core/plugin_file.h"
#include "tests/unit.h"

#include <segsum/sdk/dispatch.h>
#include <stdlib.h>
#include <string.h>

static char message[SEGSUM_MESSAGE_SIZE];

typedef struct {
    segsum_call call; /* without its buffers; the indices are narrowed if it asks for int32 */
    const void *values;
    const int64_t *indices;
    size_t shift; /* elements between the start of each allocation and its buffer */
    const int64_t *gather;
    const void *weights;
    int repeats; /* further calls on the same buffers, which the simulator schedules differently */
} trial;

static inline segsum_status try_to_open(plugin_device *device, const char *path, const char *key,
                                        const char *value) {
    const segsum_option option = {key, value};
    const segsum_open_request request = {sizeof request, 0, 0, &option, key != NULL, sizeof option};
    const segsum_plugin *table = NULL;
    assert_int_equal(plugin_load(path, &table, message), SEGSUM_OK);
    return device_open(device, table, &request, message);
}

static inline segsum_buffer place(plugin_device *device, const void *from, int64_t count,
                                  size_t element_size, size_t shift) {
    segsum_buffer buffer;
    assert_int_equal(device_allocate(device, (count + shift) * element_size, &buffer, message), 0);
    buffer.offset = shift * element_size;
    buffer.bytes = count * element_size;
    if (from)
        assert_int_equal(device_upload(device, &buffer, from, message), SEGSUM_OK);
    return buffer;
}

static inline segsum_buffer place_indices(plugin_device *device, const int64_t *from, int64_t count,
                                          segsum_dtype dtype, size_t shift) {
    if (dtype == SEGSUM_INT64)
        return place(device, from, count, sizeof(int64_t), shift);
    int32_t *narrowed = calloc(count + 1, sizeof *narrowed);
    for (int64_t i = 0; i < count; i++)
        narrowed[i] = (int32_t)from[i];
    const segsum_buffer buffer = place(device, narrowed, count, sizeof *narrowed, shift);
    free(narrowed);
    return buffer;
}

static inline int64_t index_count(const segsum_call *call) {
    if (call->kernel == SEGSUM_AXIS)
        return 0;
    return call->kernel & (SEGSUM_RAGGED | SEGSUM_BAG) ? call->segment_count + 1 : call->row_count;
}

static inline segsum_status run_trial(plugin_device *device, const trial *given, void *result) {
    segsum_call call = given->call;
    call.struct_size = sizeof call;
    if (call.index_dtype == 0)
        call.index_dtype = SEGSUM_INT64;
    if (call.reduction == 0)
        call.reduction = SEGSUM_SUM, call.empty = SEGSUM_EMPTY_ZERO;
    const size_t size = segsum_element_size(call.dtype);
    const size_t workspace_bytes = device->plugin.workspace_size(device->handle, &call);
    segsum_buffer buffers[] = {
        place(device, given->values, call.row_count * call.width, size, given->shift),
        place_indices(device, given->indices, index_count(&call), call.index_dtype, given->shift),
        place(device, NULL, call.segment_count * call.width, size, given->shift),
        place(device, NULL, (int64_t)workspace_bytes, 1, 0),
        place_indices(device, given->gather, call.gather_count, call.index_dtype, given->shift),
        place(device, given->weights, given->weights ? call.gather_count : 0, size, given->shift),
    };
    call.values = &buffers[0], call.indices = &buffers[1];
    call.output = &buffers[2], call.workspace = &buffers[3];
    call.gather = &buffers[4], call.weights = &buffers[5];

    segsum_status status = SEGSUM_OK;
    for (int i = 0; i <= given->repeats && status == SEGSUM_OK; i++) {
        status = device->plugin.run(device->handle, &call, message);
        if (status == SEGSUM_OK)
            status = device_synchronise(device, message);
    }
    if (status == SEGSUM_OK)
        status = device_download(device, result, call.output, message);
    for (size_t i = 0; i < sizeof buffers / sizeof *buffers; i++)
        device_release(device, &buffers[i]);
    return status;
}

static inline void assert_message_has(const char *text) {
    if (!strstr(message, text))
        fail_msg("'%s' is not in '%s'", text, message);
}

#endif
