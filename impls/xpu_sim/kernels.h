#ifndef XPU_SIM_KERNELS_H
#define XPU_SIM_KERNELS_H

#include <segsum/sdk/dispatch.h>
#include <segsum/sdk/xpu.h>

typedef segsum_status kernel_function(void *device, const segsum_call *call, char *message);
typedef int64_t workspace_function(const segsum_xpu_shape *shape, const segsum_call *call);

SEGSUM_DECLARE_TYPED(kernel_function, ragged);
SEGSUM_DECLARE_TYPED(kernel_function, sorted);
SEGSUM_DECLARE_TYPED(kernel_function, unsorted);
SEGSUM_DECLARE_TYPED(kernel_function, axis);
SEGSUM_DECLARE_TYPED(workspace_function, unsorted_workspace);

#endif
