/* Makes the real device look like a small GPU: no float64, 64-bit atomics or subnormals, and little
 * local memory. One kernel is short of registers too, and runs only in small work-groups. The
 * linker sends the plugin's calls of three OpenCL functions here. */
#include <CL/cl.h>
#include <string.h>

enum { LARGEST_GROUP_OF_REDUCE_PARTS = 12 };

typedef cl_int info_function(cl_device_id, cl_device_info, size_t, void *, size_t *);
info_function real_info __asm__("__real_clGetDeviceInfo");
info_function modest_info __asm__("__wrap_clGetDeviceInfo");

cl_int modest_info(cl_device_id id, cl_device_info name, size_t size, void *answer, size_t *used) {
    const cl_int error = real_info(id, name, size, answer, used);
    if (name == CL_DEVICE_TYPE)
        *(cl_device_type *)answer = CL_DEVICE_TYPE_GPU;
    if (name == CL_DEVICE_EXTENSIONS)
        *(char *)answer = '\0';
    if (name == CL_DEVICE_SINGLE_FP_CONFIG)
        *(cl_device_fp_config *)answer &= ~(cl_device_fp_config)CL_FP_DENORM;
    if (name == CL_DEVICE_LOCAL_MEM_SIZE)
        *(cl_ulong *)answer = 1024;
    return error;
}

typedef cl_int kernel_info_function(cl_kernel, cl_device_id, cl_kernel_work_group_info, size_t,
                                    void *, size_t *);
kernel_info_function real_kernel_info __asm__("__real_clGetKernelWorkGroupInfo");
kernel_info_function modest_kernel_info __asm__("__wrap_clGetKernelWorkGroupInfo");

static int is_short_of_registers(cl_kernel kernel) {
    char name[64] = "";
    clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL);
    return strcmp(name, "reduce_parts") == 0;
}

cl_int modest_kernel_info(cl_kernel kernel, cl_device_id id, cl_kernel_work_group_info name,
                          size_t size, void *answer, size_t *used) {
    const cl_int error = real_kernel_info(kernel, id, name, size, answer, used);
    if (name == CL_KERNEL_WORK_GROUP_SIZE && is_short_of_registers(kernel))
        *(size_t *)answer = LARGEST_GROUP_OF_REDUCE_PARTS;
    return error;
}

typedef cl_int enqueue_function(cl_command_queue, cl_kernel, cl_uint, const size_t *,
                                const size_t *, const size_t *, cl_uint, const cl_event *,
                                cl_event *);
enqueue_function real_enqueue __asm__("__real_clEnqueueNDRangeKernel");
enqueue_function modest_enqueue __asm__("__wrap_clEnqueueNDRangeKernel");

cl_int modest_enqueue(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                      const size_t *offset, const size_t *items, const size_t *group_size,
                      cl_uint wait_count, const cl_event *waits, cl_event *event) {
    if (is_short_of_registers(kernel) && *group_size > LARGEST_GROUP_OF_REDUCE_PARTS)
        return CL_INVALID_WORK_GROUP_SIZE;
    return real_enqueue(queue, kernel, dimensions, offset, items, group_size, wait_count, waits,
                        event);
}
