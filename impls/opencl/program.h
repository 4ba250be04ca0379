/* Builds the kernels, and launches them. */
#ifndef OPENCL_PROGRAM_H
#define OPENCL_PROGRAM_H

#include "queue.h"

extern const char kernel_source[];

/* The kernels for the call's dtype and reduction, which are built if this is their first use. */
segsum_status find_build(opencl_device *device, const segsum_call *call, const kernel_build **found,
                         char *message);
void release_builds(opencl_device *device);

/* Enqueues work.part_count * work.block_count work-groups. */
segsum_status launch(opencl_device *device, const kernel_build *build, kernel_id id,
                     const segsum_call *call, job work, char *message);

#endif
