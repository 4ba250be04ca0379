#include "core/executor.h"

#include "core/element.h"
#include "core/error.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

static void add_call(plan_executor *executor, const call_plan *plan, int index) {
    const segsum_plugin *plugin = &executor->device->plugin;
    const plan_step *step = &plan->steps[index];
    const segsum_dtype dtype = plan->output.dtype;
    const segsum_claim *claim = claims_find(&executor->device->claims, dtype, step);
    const uint32_t flags = claim->flags;
    executor->zeroes_output[index] = flags & SEGSUM_NEEDS_ZEROED_OUTPUT;

    segsum_call *call = &executor->calls[index];
    *call = (segsum_call){
        .struct_size = sizeof *call,
        .kernel = step->kernel,
        .dtype = dtype,
        .index_dtype = flags & SEGSUM_INT32_INDICES ? SEGSUM_INT32 : SEGSUM_INT64,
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
                            .buffer_count = BUFFER_PARTIAL + plan->step_count - 1};
    memcpy(made->input_dtypes, plan->input_dtypes, sizeof made->input_dtypes);
    TRY(claims_cover(&device->claims, plan, &made->terms, message));
    for (int role = 0; role < made->buffer_count; role++)
        made->buffers[role].struct_size = sizeof(segsum_buffer);
    for (int index = 0; index < plan->step_count; index++)
        add_call(made, plan, index);
    return SEGSUM_OK;
}

bool executor_converts(const plan_executor *executor, buffer_role role) {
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

static segsum_status upload(plan_executor *executor, buffer_role role, const void *from,
                            char *message) {
    if (is_in_place(executor, role, from))
        return SEGSUM_OK;
    return device_upload(executor->device, &executor->buffers[role], from, message);
}

segsum_status executor_convert(const plan_executor *executor, buffer_role role, const void *from,
                               void **converted, char *message) {
    const size_t bytes = executor->buffers[role].bytes;
    *converted = malloc(MAX(bytes, 1));
    if (!*converted)
        return SEGSUM_FAIL(message, SEGSUM_OUT_OF_MEMORY, "cannot allocate %zu bytes for indices",
                           bytes);
    const segsum_tensor given = {(void *)from, executor->input_dtypes[role]},
                        taken = {*converted, executor->calls[0].index_dtype};
    /* Clamped, since cutting off the high bits could make a bad index good. */
    for (int64_t i = 0, count = (int64_t)(bytes / dtype_size(taken.dtype)); i < count; i++)
        set_integer(&taken, i, MIN(MAX(integer_at(&given, i), INT32_MIN), INT32_MAX));
    return SEGSUM_OK;
}

segsum_status executor_upload(plan_executor *executor, input_role role, const void *from,
                              char *message) {
    const buffer_role buffer = (buffer_role)role;
    if (!executor_converts(executor, buffer))
        return upload(executor, buffer, from, message);
    void *converted;
    TRY(executor_convert(executor, buffer, from, &converted, message));
    const segsum_status status = upload(executor, buffer, converted, message);
    free(converted);
    return status;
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
