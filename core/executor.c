#include "core/executor.h"

#include "base/pages.h"
#include "core/error.h"
#include "core/tensor.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

static void add_call(plan_executor *executor, const call_plan *plan, int index) {
    const segsum_plugin *plugin = &executor->device->plugin;
    const plan_step *step = &plan->steps[index];
    const segsum_dtype dtype = plan->output.dtype;
    const segsum_claim *claim = claims_find(&executor->device->claims, dtype, step);
    executor->zeroes_output[index] = claim->flags & SEGSUM_NEEDS_ZEROED_OUTPUT;

    segsum_call *call = &executor->calls[index];
    *call = (segsum_call){
        .struct_size = sizeof *call,
        .kernel = step->kernel,
        .dtype = dtype,
        .index_dtype = claim_index_dtype(claim, plan),
        .row_count = step->row_count,
        .width = step->width,
        .segment_count = step->segment_count,
        .segment_length = step->segment_length,
        .reduction = reduction_or_sum(step->reduction),
        .empty = claim_empty_for(claim, step),
        .gather_count = step->gather_count,
    };
    const size_t workspace_bytes =
        plugin->workspace_size ? plugin->workspace_size(executor->device->handle, call) : 0;

    segsum_buffer *buffers = executor->buffers, *workspace = &buffers[BUFFER_WORKSPACE];
    segsum_buffer *values = &buffers[index == 0 ? BUFFER_VALUES : BUFFER_PARTIAL + index - 1];
    segsum_buffer *output =
        &buffers[index == plan->step_count - 1 ? BUFFER_OUTPUT : BUFFER_PARTIAL + index];
    values->bytes = (size_t)(step->row_count * step->width) * dtype_size(dtype);
    output->bytes = (size_t)(step->segment_count * step->width) * dtype_size(dtype);
    workspace->bytes = MAX(workspace->bytes, workspace_bytes);
    buffers[BUFFER_INDICES].bytes = (size_t)step_index_count(step) * dtype_size(call->index_dtype);
    buffers[BUFFER_GATHER].bytes = (size_t)step->gather_count * dtype_size(call->index_dtype);
    if (plan->input_dtypes[INPUT_WEIGHTS])
        buffers[BUFFER_WEIGHTS].bytes = (size_t)step->gather_count * dtype_size(dtype);
    call->values = values;
    call->gather = &buffers[BUFFER_GATHER];
    call->weights = &buffers[BUFFER_WEIGHTS];
    call->indices = &buffers[BUFFER_INDICES];
    call->output = output;
    call->workspace = workspace;
}

segsum_status executor_set_up(plan_executor *made, plugin_device *device, const call_plan *plan,
                              char *message) {
    *made = (plan_executor){.device = device,
                            .call_count = plan->step_count,
                            .buffer_count = BUFFER_PARTIAL + plan->step_count - 1,
                            .order = plan->order};
    memcpy(made->input_dtypes, plan->input_dtypes, sizeof made->input_dtypes);
    TRY(claims_cover(&device->claims, plan, &made->terms, message));
    for (int role = 0; role < made->buffer_count; role++)
        made->buffers[role].struct_size = sizeof(segsum_buffer);
    for (int index = 0; index < plan->step_count; index++)
        add_call(made, plan, index);
    return SEGSUM_OK;
}

bool executor_converts(const plan_executor *executor, buffer_role role) {
    if (role == BUFFER_VALUES)
        return executor->order.rank > 0;
    return role < BUFFER_OUTPUT && holds_indices((input_role)role) &&
           executor->input_dtypes[role] &&
           executor->input_dtypes[role] != executor->calls[0].index_dtype;
}

static bool can_use_host_memory(const plan_executor *executor, buffer_role role, const void *host) {
    return host && !device_has_own_memory(executor->device) && !executor_converts(executor, role) &&
           (uintptr_t)host % (uintptr_t)MAX(executor->terms.alignment, 1) == 0;
}

segsum_status executor_place(plan_executor *executor, void *const given[BUFFER_WORKSPACE],
                             char *message) {
    for (int role = 0; role < executor->buffer_count; role++) {
        segsum_buffer *buffer = &executor->buffers[role];
        if (executor_lacks(executor, role)) {
            buffer->handle = executor->buffers[BUFFER_INDICES].handle;
            continue;
        }
        if (role < BUFFER_WORKSPACE && can_use_host_memory(executor, role, given[role])) {
            buffer->handle = given[role];
            continue;
        }
        TRY(device_allocate(executor->device, buffer->bytes, buffer, message));
        executor->owns[role] = true;
    }
    return SEGSUM_OK;
}

void executor_release(plan_executor *executor) {
    for (int role = 0; role < executor->buffer_count; role++) {
        if (executor->owns[role])
            device_release(executor->device, &executor->buffers[role]);
        executor->owns[role] = false;
    }
}

static bool is_in_place(const plan_executor *executor, buffer_role role, const void *host) {
    return !device_has_own_memory(executor->device) &&
           segsum_address(&executor->buffers[role]) == host;
}

static void reorder_values(const plan_executor *executor, const void *from, void *to) {
    const value_order *order = &executor->order;
    segsum_tensor view = {(void *)from, executor->calls[0].dtype, order->rank,
                          .strides = order->strides};
    memcpy(view.shape, order->shape, sizeof view.shape);
    tensor_pack(&view, to);
}

static void widen_indices(const int32_t *from, size_t count, int64_t *to) {
    for (size_t i = 0; i < count; i++)
        to[i] = from[i];
}

/* Clamped, since cutting off the high bits could make a bad index good. */
static void narrow_indices(const int64_t *from, size_t count, int32_t *to) {
    for (size_t i = 0; i < count; i++)
        to[i] = (int32_t)MIN(MAX(from[i], INT32_MIN), INT32_MAX);
}

static void convert(const plan_executor *executor, buffer_role role, const void *from, void *to) {
    const size_t bytes = executor->buffers[role].bytes;
    ask_for_huge_pages(to, bytes);
    if (role == BUFFER_VALUES)
        reorder_values(executor, from, to);
    else if (executor->calls[0].index_dtype == SEGSUM_INT64)
        widen_indices(from, bytes / sizeof(int64_t), to);
    else
        narrow_indices(from, bytes / sizeof(int32_t), to);
}

segsum_status executor_convert(const plan_executor *executor, buffer_role role, const void *from,
                               void **converted, char *message) {
    const size_t bytes = executor->buffers[role].bytes;
    *converted = malloc(MAX(bytes, 1));
    if (!*converted)
        return SEGSUM_FAIL(message, SEGSUM_OUT_OF_MEMORY, "cannot allocate %zu bytes for %s", bytes,
                           role == BUFFER_VALUES ? "values" : "indices");
    convert(executor, role, from, *converted);
    return SEGSUM_OK;
}

segsum_status executor_upload(plan_executor *executor, input_role input, const void *from,
                              char *message) {
    const buffer_role role = (buffer_role)input;
    const segsum_buffer *buffer = &executor->buffers[role];
    if (is_in_place(executor, role, from))
        return SEGSUM_OK;
    if (!executor_converts(executor, role))
        return device_upload(executor->device, buffer, from, message);
    if (!device_has_own_memory(executor->device)) {
        convert(executor, role, from, segsum_address(buffer));
        return SEGSUM_OK;
    }
    void *converted;
    TRY(executor_convert(executor, role, from, &converted, message));
    const segsum_status status = device_upload(executor->device, buffer, converted, message);
    free(converted);
    return status;
}

static int64_t place_in_order(const value_order *order, int64_t position) {
    int64_t place = 0;
    for (int32_t axis = 0; axis < order->rank; axis++)
        place = place * order->shape[axis] + position / order->strides[axis] % order->shape[axis];
    return order->rank > 0 ? place : position;
}

segsum_status executor_update_value(plan_executor *executor, const void *values, int64_t position,
                                    char *message) {
    if (is_in_place(executor, BUFFER_VALUES, values))
        return SEGSUM_OK;
    segsum_buffer element = executor->buffers[BUFFER_VALUES];
    element.bytes = dtype_size(executor->calls[0].dtype);
    element.offset += (size_t)place_in_order(&executor->order, position) * element.bytes;
    return device_upload(executor->device, &element,
                         (const char *)values + (size_t)position * element.bytes, message);
}

segsum_status executor_download(plan_executor *executor, void *output, char *message) {
    if (is_in_place(executor, BUFFER_OUTPUT, output))
        return SEGSUM_OK;
    return device_download(executor->device, output, &executor->buffers[BUFFER_OUTPUT], message);
}

segsum_status executor_enqueue(plan_executor *executor, char *message) {
    plugin_device *device = executor->device;
    for (int index = 0; index < executor->call_count; index++) {
        const segsum_call *call = &executor->calls[index];
        if (executor->zeroes_output[index])
            TRY(device_zero(device, call->output, message));
        TRY(device->plugin.run(device->handle, call, message));
    }
    return SEGSUM_OK;
}

segsum_status executor_run(plan_executor *executor, char *message) {
    const segsum_status status = executor_enqueue(executor, message);
    if (status == SEGSUM_OK)
        return device_synchronise(executor->device, message);
    char unused[SEGSUM_MESSAGE_SIZE];
    device_synchronise(executor->device, unused);
    return status;
}
