/* Launches the read probe (probe.cl), which also serves to flush the caches. */
#include "kernels.h"

/* Some drivers report a first-level cache as the device's, so never trust less than this. */
enum { LEAST_EVICTOR_BYTES = 128 << 20, EVICTOR_CACHES = 4 };

/* What a work-item of the GPU shape loads at once. */
enum { CHUNK_BYTES = 16 };

segsum_status read_probe(void *opened, const segsum_call *call, char *message) {
    const kernel_build *build = NULL;
    TRY(find_build(opened, call, &build, message));
    const launch_shape *shape = &build->shape;
    job work = job_of(call);
    const long row_bytes = call->width * (long)segsum_element_size(call->dtype);
    const long bytes = (work.term_count + call->segment_count) * row_bytes;
    divide_into_blocks(&work, shape, divide_up(row_bytes, CHUNK_BYTES), shape->group_size);
    work.block_count = 1;
    work.part_count = useful_groups(shape, bytes / (long)sizeof(cl_uint));

    segsum_call read = *call;
    read.workspace = NULL;
    return launch(opened, build, READ_PROBE, &read, work, message);
}

segsum_status flush_cache(void *opened, char *message) {
    opencl_device *device = opened;
    const long wanted = larger((long)device->cache_bytes * EVICTOR_CACHES, LEAST_EVICTOR_BYTES);
    const size_t words = (size_t)smaller(wanted, (long)device->max_allocation) / sizeof(cl_uint);
    segsum_buffer evictor = {sizeof evictor, device->evictor, 0, words * sizeof(cl_uint)};
    if (!device->evictor) {
        TRY(allocate(device, evictor.bytes, &evictor.handle, message));
        device->evictor = evictor.handle;
        /* Pages that were never written may all be the same page. */
        TRY(zero(device, &evictor, message));
    }
    const segsum_call read = {
        .dtype = SEGSUM_FLOAT32, .values = &evictor, .row_count = (long)words, .width = 1};
    return read_probe(device, &read, message);
}
