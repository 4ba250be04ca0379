/* Makes the real device look like a small GPU: no float64, 64-bit atomics or subnormals, and little
 * local memory. The linker sends the plugin's calls of clGetDeviceInfo here. */
#include <CL/cl.h>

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
