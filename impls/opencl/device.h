/* An opened OpenCL device, and the host code that works on it. */
#ifndef OPENCL_DEVICE_H
#define OPENCL_DEVICE_H

#include "job.h"

#include <CL/cl.h>
#include <segsum/sdk/dispatch.h>
#include <segsum/sdk/message.h>
#include <stdbool.h>

typedef enum {
    SUM_PARTS,
    ADD_CARRIES,
    SCATTER,
    SCATTER_LOCALLY,
    READ_PROBE,
    KERNEL_COUNT
} kernel_id;

enum { DTYPE_COUNT = 4, GENERAL_CLAIM_COUNT = 2, MAX_CLAIMS = GENERAL_CLAIM_COUNT * DTYPE_COUNT };

/* How work is laid out: a work-group is many work-items that load side by side (the GPU shape), or
 * one that streams through memory with vector loads (the CPU shape). */
typedef struct {
    bool is_gpu;
    long compute_units, group_size, tile_bytes;
} launch_shape;

/* The kernels for one dtype, built when they are first needed. */
typedef struct {
    cl_program program;
    cl_kernel kernels[KERNEL_COUNT];
} dtype_program;

typedef struct {
    cl_device_id id;
    cl_context context;
    cl_command_queue queue;
    launch_shape shape;
    bool has_64_bit_atomics;
    size_t max_allocation, cache_bytes;
    segsum_claim claims[MAX_CLAIMS];
    dtype_program programs[DTYPE_COUNT];
    cl_mem status; /* STATUS_WORDS words that kernels set */
    cl_mem evictor;
    bool is_timing;
    cl_event first_timed, last_timed;
} opencl_device;

/* Returns from the calling function unless `status` is SEGSUM_OK. */
#define TRY(status)                                                                                \
    do {                                                                                           \
        const segsum_status tried = (status);                                                      \
        if (tried != SEGSUM_OK)                                                                    \
            return tried;                                                                          \
    } while (0)

/* Calls an OpenCL function that returns its error, and gives a status. Needs `message` in scope. */
#define CALL(function, ...) status_of(function(__VA_ARGS__), #function, message)

static inline long divide_up(long a, long b) {
    return (a + b - 1) / b;
}

static inline long smaller(long a, long b) {
    return a < b ? a : b;
}

static inline long larger(long a, long b) {
    return a > b ? a : b;
}

/* plugin.c */
extern const segsum_claim general_claims[GENERAL_CLAIM_COUNT];

/* device.c */
segsum_status count_devices(int32_t *count, char *message);
segsum_status open_device(const segsum_open_request *request, void **opened,
                          segsum_device_info *info, char *message);
void close_device(void *opened);

/* queue.c */
segsum_status status_of(cl_int error, const char *function, char *message);
segsum_status allocate(void *opened, size_t bytes, void **handle, char *message);
void release(void *opened, void *handle);
segsum_status upload(void *opened, const segsum_buffer *to, const void *from, char *message);
segsum_status download(void *opened, void *to, const segsum_buffer *from, char *message);
segsum_status zero(void *opened, const segsum_buffer *buffer, char *message);
segsum_status enqueue(opencl_device *device, cl_kernel kernel, long group_count, char *message);
segsum_status synchronise(void *opened, char *message);
segsum_status start_timer(void *opened, char *message);
segsum_status stop_timer(void *opened, double *seconds, char *message);
void forget_timer(opencl_device *device);

/* shape.c */
launch_shape choose_shape(bool is_gpu, long compute_units, long max_group_size, long local_bytes);
long item_steps(const launch_shape *shape, segsum_dtype dtype);
long block_width(const launch_shape *shape);
long useful_groups(const launch_shape *shape, long element_count);
job job_across_columns(const launch_shape *shape, const segsum_call *call);
void divide_into_parts(job *work, long size, long wanted, long multiple);

/* program.c */
extern const char kernel_source[];
segsum_status launch(opencl_device *device, kernel_id id, const segsum_call *call, job work,
                     long group_count, char *message);
void release_programs(opencl_device *device);

/* contiguous.c: ragged, sorted and axis. Rows of values lie `stride` elements apart. */
size_t contiguous_workspace(const launch_shape *shape, const segsum_call *call);
segsum_status run_contiguous(opencl_device *device, const segsum_call *call, long stride,
                             char *message);

/* unsorted.c */
size_t unsorted_workspace(const launch_shape *shape, const segsum_call *call);
segsum_status run_unsorted(opencl_device *device, const segsum_call *call, char *message);

/* probe.c */
segsum_status read_probe(void *opened, const segsum_call *call, char *message);
segsum_status flush_cache(void *opened, char *message);

#endif
