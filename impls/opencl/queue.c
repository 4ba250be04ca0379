/* The device's memory, its one in-order queue, and the timing of what runs there. */
#include "queue.h"

segsum_status status_of(cl_int error, const char *function, char *message) {
    switch (error) {
    case CL_SUCCESS:
        return SEGSUM_OK;
    /* Drivers may put off an allocation until its first use, so any call can give these. */
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
        return SEGSUM_FAIL(message, SEGSUM_OUT_OF_MEMORY, "%s: out of device memory", function);
    case CL_OUT_OF_HOST_MEMORY:
        return SEGSUM_FAIL(message, SEGSUM_OUT_OF_MEMORY, "%s: out of host memory", function);
    case CL_DEVICE_NOT_AVAILABLE:
        return SEGSUM_FAIL(message, SEGSUM_UNAVAILABLE, "%s: the device is in use", function);
    default:
        return SEGSUM_FAIL(message, SEGSUM_DEVICE_FAULT, "%s failed with OpenCL error %d", function,
                           error);
    }
}

segsum_status allocate(void *opened, size_t bytes, void **handle, char *message) {
    const opencl_device *device = opened;
    if (bytes > device->max_allocation)
        return SEGSUM_FAIL(message, SEGSUM_OUT_OF_MEMORY,
                           "a buffer of %zu bytes is above this device's limit of %zu", bytes,
                           device->max_allocation);
    cl_int error = CL_SUCCESS;
    *handle = clCreateBuffer(device->context, CL_MEM_READ_WRITE, bytes, NULL, &error);
    return status_of(error, "clCreateBuffer", message);
}

void release(void *opened, void *handle) {
    (void)opened;
    if (handle)
        clReleaseMemObject(handle);
}

segsum_status upload(void *opened, const segsum_buffer *to, const void *from, char *message) {
    const opencl_device *device = opened;
    if (to->bytes == 0)
        return SEGSUM_OK;
    TRY(CALL(clEnqueueWriteBuffer, device->queue, to->handle, CL_TRUE, to->offset, to->bytes, from,
             0, NULL, NULL));
    /* A blocking write only promises that `from` may be reused. */
    return CALL(clFinish, device->queue);
}

segsum_status download(void *opened, void *to, const segsum_buffer *from, char *message) {
    const opencl_device *device = opened;
    if (from->bytes == 0)
        return SEGSUM_OK;
    return CALL(clEnqueueReadBuffer, device->queue, from->handle, CL_TRUE, from->offset,
                from->bytes, to, 0, NULL, NULL);
}

static void forget_event(cl_event *event) {
    if (*event)
        clReleaseEvent(*event);
    *event = NULL;
}

void forget_timer(opencl_device *device) {
    device->is_timing = false;
    forget_event(&device->first_timed);
    forget_event(&device->last_timed);
}

/* Where the next command is to put its event: a timer needs only the first and the last. */
static cl_event *next_event(opencl_device *device) {
    if (!device->is_timing)
        return NULL;
    if (!device->first_timed)
        return &device->first_timed;
    forget_event(&device->last_timed);
    return &device->last_timed;
}

segsum_status zero(void *opened, const segsum_buffer *buffer, char *message) {
    opencl_device *device = opened;
    const cl_uint word = 0;
    const size_t pattern_size = (buffer->offset | buffer->bytes) % sizeof word ? 1 : sizeof word;
    return CALL(clEnqueueFillBuffer, device->queue, buffer->handle, &word, pattern_size,
                buffer->offset, buffer->bytes, 0, NULL, next_event(device));
}

segsum_status enqueue(opencl_device *device, cl_kernel kernel, long group_count, long group_size,
                      char *message) {
    const size_t group_items = (size_t)group_size, item_count = (size_t)group_count * group_items;
    return CALL(clEnqueueNDRangeKernel, device->queue, kernel, 1, NULL, &item_count, &group_items,
                0, NULL, next_event(device));
}

segsum_status synchronise(void *opened, char *message) {
    const opencl_device *device = opened;
    cl_uint is_invalid = 0;
    const segsum_buffer word = {sizeof word, device->status,
                                STATUS_INVALID_INDEX * sizeof is_invalid, sizeof is_invalid};
    TRY(download(opened, &is_invalid, &word, message));
    if (!is_invalid)
        return SEGSUM_OK;
    is_invalid = 0;
    TRY(upload(opened, &word, &is_invalid, message));
    return SEGSUM_INVALID_INDEX;
}

segsum_status start_timer(void *opened, char *message) {
    (void)message;
    opencl_device *device = opened;
    forget_timer(device);
    device->is_timing = true;
    return SEGSUM_OK;
}

segsum_status stop_timer(void *opened, double *seconds, char *message) {
    opencl_device *device = opened;
    device->is_timing = false;
    TRY(CALL(clFinish, device->queue));
    cl_ulong start = 0, end = 0;
    if (device->first_timed) {
        cl_event last = device->last_timed ? device->last_timed : device->first_timed;
        TRY(CALL(clGetEventProfilingInfo, device->first_timed, CL_PROFILING_COMMAND_START,
                 sizeof start, &start, NULL));
        TRY(CALL(clGetEventProfilingInfo, last, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL));
    }
    *seconds = (double)(end - start) * 1e-9;
    return SEGSUM_OK;
}
