/* The host's side of the kernels and of the probe. */
#ifndef OPENCL_KERNELS_H
#define OPENCL_KERNELS_H

#include "program.h"

/* Ragged, sorted, axis and bag. */
size_t merge_path_workspace(const launch_shape *shape, const segsum_call *call);
segsum_status run_merge_path(opencl_device *device, const kernel_build *build,
                             const segsum_call *call, char *message);

size_t unsorted_workspace(const launch_shape *shape, const segsum_call *call);
segsum_status run_unsorted(opencl_device *device, const kernel_build *build,
                           const segsum_call *call, char *message);

segsum_status read_probe(void *opened, const segsum_call *call, char *message);
segsum_status flush_cache(void *opened, char *message);

#endif
