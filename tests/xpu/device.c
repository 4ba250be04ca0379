#include "device.h"

#include <dlfcn.h>
#include <segsum/sdk/dispatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const segsum_plugin *load_plugin(const char *name) {
    char path[4096];
    (void)snprintf(path, sizeof path, BUILD_FOLDER "/lib/segsum/%s.so", name);
    void *library = dlopen(path, RTLD_NOW);
    assert_non_null(library);
    const segsum_plugin *(*get)(void) =
        (const segsum_plugin *(*)(void))dlsym(library, "segsum_get_plugin");
    return get();
}

segsum_status try_to_open(test_device *device, const segsum_plugin *plugin, const char *options) {
    segsum_option list[16];
    segsum_open_request request = {sizeof request, .options = list, .option_stride = sizeof *list};
    char *text = strdup(options), *rest = text;
    for (char *pair; (pair = strtok_r(rest, " ", &rest));) {
        const char *key = strsep(&pair, "=");
        list[request.option_count++] = (segsum_option){key, pair};
    }
    *device = (test_device){plugin, .info = {sizeof device->info}};
    const segsum_status status =
        plugin->open ? plugin->open(&request, &device->handle, &device->info, device->message)
                     : SEGSUM_OK;
    free(text);
    return status;
}

void open_device(test_device *device, const segsum_plugin *plugin, const char *options) {
    assert_int_equal(try_to_open(device, plugin, options), SEGSUM_OK);
}

void close_device(test_device *device) {
    if (device->plugin->close)
        device->plugin->close(device->handle);
}

int64_t index_count(const segsum_call *call) {
    if (call->kernel == SEGSUM_AXIS)
        return 0;
    return call->kernel & (SEGSUM_RAGGED | SEGSUM_BAG) ? call->segment_count + 1 : call->row_count;
}

size_t output_bytes(const segsum_call *call) {
    return (size_t)(call->segment_count * call->width) * segsum_element_size(call->dtype);
}

/* A buffer at `offset` into its allocation, which holds `data`, or junk without any. */
static segsum_buffer create_buffer(test_device *device, const void *data, size_t bytes,
                                   size_t offset) {
    const segsum_plugin *plugin = device->plugin;
    segsum_buffer buffer = {sizeof buffer, .offset = offset, .bytes = bytes};
    if (plugin->allocate)
        assert_int_equal(
            plugin->allocate(device->handle, offset + bytes, &buffer.handle, device->message), 0);
    else
        buffer.handle = malloc(offset + bytes);
    if (!data)
        memset(segsum_address(&buffer), 0xfd, bytes);
    else if (plugin->upload)
        assert_int_equal(plugin->upload(device->handle, &buffer, data, device->message), 0);
    else
        memcpy(segsum_address(&buffer), data, bytes);
    return buffer;
}

static segsum_status run_timed(test_device *device, const segsum_call *call) {
    const segsum_plugin *plugin = device->plugin;
    if (!plugin->start_timer)
        return plugin->run(device->handle, call, device->message);
    assert_int_equal(plugin->start_timer(device->handle, device->message), SEGSUM_OK);
    const segsum_status status = plugin->run(device->handle, call, device->message);
    return status ? status : plugin->stop_timer(device->handle, &device->seconds, device->message);
}

segsum_status run_call(test_device *device, host_call host) {
    const segsum_plugin *plugin = device->plugin;
    segsum_call call = host.call;
    call.struct_size = sizeof call;
    call.index_dtype = SEGSUM_INT64;
    if (!call.reduction) {
        call.reduction = SEGSUM_SUM;
        call.empty = SEGSUM_EMPTY_ZERO;
    }
    const size_t element = segsum_element_size(call.dtype);
    const size_t terms = (size_t)call.gather_count;
    const size_t workspace_bytes =
        plugin->workspace_size ? plugin->workspace_size(device->handle, &call) : 0;
    const segsum_buffer buffers[] = {
        create_buffer(device, host.values, (size_t)(call.row_count * call.width) * element,
                      element),
        create_buffer(device, host.indices, (size_t)index_count(&call) * sizeof(int64_t),
                      sizeof(int64_t)),
        create_buffer(device, NULL, output_bytes(&call), element),
        create_buffer(device, NULL, workspace_bytes, SEGSUM_WORKSPACE_ALIGNMENT),
        create_buffer(device, host.gather, terms * sizeof(int64_t), sizeof(int64_t)),
        create_buffer(device, host.weights, host.weights ? terms * element : 0, element),
    };
    call.values = &buffers[0];
    call.indices = &buffers[1];
    call.output = &buffers[2];
    call.workspace = &buffers[3];
    call.gather = &buffers[4];
    call.weights = &buffers[5];

    const segsum_status status = run_timed(device, &call);
    if (host.output && plugin->download)
        assert_int_equal(
            plugin->download(device->handle, host.output, call.output, device->message), 0);
    else if (host.output)
        memcpy(host.output, segsum_address(call.output), call.output->bytes);
    for (size_t i = 0; i < sizeof buffers / sizeof *buffers; i++) {
        if (plugin->release)
            plugin->release(device->handle, buffers[i].handle);
        else
            free(buffers[i].handle);
    }
    return status;
}

double counter(const test_device *device, const char *name) {
    size_t index = 0;
    while (strcmp(device->plugin->counter_names[index], name) != 0)
        index++;
    return device->plugin->read_counter(device->handle, index);
}

static segsum_xpu_launch next_launch;

static segsum_status make_next_launch(void *device, const segsum_call *call, char *message) {
    return segsum_xpu_run(device, call, &next_launch, message);
}

const segsum_plugin *launching_plugin(void) {
    static segsum_plugin plugin = {.run = make_next_launch};
    return segsum_xpu_plugin(&plugin);
}

segsum_status run_launch(test_device *device, segsum_xpu_launch launch) {
    next_launch = launch;
    const segsum_call call = {.kernel = SEGSUM_AXIS,
                              .dtype = SEGSUM_INT32,
                              .row_count = 1,
                              .width = 64,
                              .segment_count = 1,
                              .segment_length = 1};
    return run_call(device, (host_call){.call = call});
}

void assert_contains(const char *text, const char *expected) {
    if (!strstr(text, expected))
        fail_msg("expected \"%s\" in \"%s\"", expected, text);
}
