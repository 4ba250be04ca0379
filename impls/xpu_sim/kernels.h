#ifndef XPU_SIM_KERNELS_H
#define XPU_SIM_KERNELS_H

#include <segsum/sdk/xpu.h>

segsum_status run_ragged(void *device, const segsum_call *call, char *message);
segsum_status run_sorted(void *device, const segsum_call *call, char *message);
segsum_status run_unsorted(void *device, const segsum_call *call, char *message);
segsum_status run_axis(void *device, const segsum_call *call, char *message);
segsum_status run_bag(void *device, const segsum_call *call, char *message);

int64_t unsorted_workspace_bytes(const segsum_xpu_shape *shape, const segsum_call *call);

/* The axis kernel, between any two places in global memory. */
segsum_status reduce_axis(void *device, const segsum_call *call, segsum_xpu_address values,
                          segsum_xpu_address output, char *message);

#endif
