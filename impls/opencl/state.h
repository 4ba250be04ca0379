/* What an opened OpenCL device holds. */
#ifndef OPENCL_STATE_H
#define OPENCL_STATE_H

#include "shape.h"

#include <CL/cl.h>

typedef enum {
    REDUCE_PARTS,
    FINISH_CARRIES,
    CLEAR_TABLE,
    SCATTER,
    SCATTER_LOCALLY,
    FINISH_TABLES,
    READ_PROBE,
    KERNEL_COUNT
} kernel_id;

enum { DTYPE_COUNT = 6, GENERAL_CLAIM_COUNT = 2, MAX_CLAIMS = GENERAL_CLAIM_COUNT * DTYPE_COUNT };

/* The kernels for one dtype, and either sum and mean or max and min. */
typedef struct {
    cl_program program;
    cl_kernel kernels[KERNEL_COUNT]; /* NULL for those that the shape or the device does without */
    launch_shape shape;              /* the device's, with smaller groups if a kernel needs them */
} kernel_build;

typedef struct {
    cl_device_id id;
    cl_context context;
    cl_command_queue queue;
    launch_shape shape;
    bool has_64_bit_atomics;
    size_t max_allocation, cache_bytes;
    segsum_claim claims[MAX_CLAIMS];
    kernel_build builds[DTYPE_COUNT][2];
    cl_mem status; /* STATUS_WORDS words that kernels set */
    cl_mem evictor;
    bool is_timing;
    cl_event first_timed, last_timed;
} opencl_device;

#endif
