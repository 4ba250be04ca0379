/* Launches ragged, sorted, axis and bag: see merge_path.cl. */
#include "kernels.h"

/* Rows of carries are padded to the CPU shape's vectors. */
enum { CARRY_SPACING = 8 };

static long boundaries_of(segsum_kernel kernel) {
    switch (kernel) {
    case SEGSUM_RAGGED:
    case SEGSUM_BAG:
        return BY_SPLITS;
    case SEGSUM_SORTED:
        return BY_IDS;
    case SEGSUM_SORTED_NO_GAPS:
        return BY_IDS_WITHOUT_GAPS;
    default:
        return BY_LENGTH;
    }
}

static job plan(const launch_shape *shape, const segsum_call *call) {
    job work = job_of(call);
    work.boundaries = boundaries_of(call->kernel);
    divide_into_blocks(&work, shape, call->width, shape->group_size);
    const long steps = work.term_count + call->segment_count;
    const long wanted = divide_up(useful_groups(shape, steps * call->width), work.block_count);
    const long tile_steps = shape->group_size / work.lane_count * item_steps(shape, call->dtype);
    divide_into_parts(&work, steps, wanted, shape->is_gpu ? tile_steps : 1);
    work.partials_offset = work.part_count * (long)sizeof(seam);
    work.partials_stride = round_up(call->width, CARRY_SPACING);
    return work;
}

/* Each cut between two parts has a tail before it and a head after it. */
size_t merge_path_workspace(const launch_shape *shape, const segsum_call *call) {
    const job work = plan(shape, call);
    if (work.part_count == 1)
        return 0;
    const long row_bytes = work.partials_stride * partial_size(call->dtype);
    return (size_t)(work.partials_offset + 2 * (work.part_count - 1) * row_bytes);
}

segsum_status run_merge_path(opencl_device *device, const kernel_build *build,
                             const segsum_call *call, char *message) {
    const job work = plan(&build->shape, call);
    TRY(launch(device, build, REDUCE_PARTS, call, work, message));
    if (work.part_count == 1)
        return SEGSUM_OK;
    return launch(device, build, FINISH_CARRIES, call, work, message);
}
