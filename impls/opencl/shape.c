/* The sizes of a launch. Those of the GPU shape are reasoned, not tuned on a GPU. */
#include "shape.h"

enum {
    /* Fills a GPU's compute unit in a few groups, and keeps the scan of a tile to eight rounds. */
    GPU_GROUP_SIZE = 256,
    /* Leaves local memory for several groups on a compute unit. */
    GPU_TILE_BYTES = 18 << 10,
    MAX_ITEM_STEPS = 15,
    /* Local memory for each work-item beside its share of the tile: an end, a piece and slack. */
    ITEM_BYTES = 32,
    /* Enough to hide a GPU's latency, and to even out CPU cores that run at different speeds. */
    GROUPS_PER_UNIT = 8,
    /* Less work than this does not repay waking a CPU core and a second launch for the carries. */
    CPU_GROUP_ELEMENTS = 32768,
    /* A page of float32 from each row, and totals that fit the first-level cache. */
    CPU_BLOCK_WIDTH = 1024,
};

launch_shape choose_shape(bool is_gpu, long compute_units, long max_group_size, long local_bytes) {
    launch_shape shape = {is_gpu, compute_units, 1, smaller(local_bytes / 2, GPU_TILE_BYTES)};
    const long limit = smaller(max_group_size, shape.tile_bytes / ITEM_BYTES);
    while (is_gpu && shape.group_size * 2 <= smaller(limit, GPU_GROUP_SIZE))
        shape.group_size *= 2;
    return shape;
}

/* Odd, so that work-items which walk a long segment read different banks of local memory. */
long item_steps(const launch_shape *shape, segsum_dtype dtype) {
    const long step_bytes = partial_size(dtype) + (long)sizeof(short); /* a value and a mark */
    const long fit = shape->tile_bytes / (shape->group_size * step_bytes);
    return smaller((fit - 1) | 1, MAX_ITEM_STEPS);
}

long block_width(const launch_shape *shape) {
    return shape->is_gpu ? shape->group_size : CPU_BLOCK_WIDTH;
}

long useful_groups(const launch_shape *shape, long element_count) {
    const long least = shape->is_gpu ? shape->group_size : CPU_GROUP_ELEMENTS;
    return larger(1, smaller(element_count / least, shape->compute_units * GROUPS_PER_UNIT));
}

/* What the call asks for, as one part and one block. */
job job_of(const segsum_call *call) {
    return (job){
        .row_count = call->row_count,
        .term_count = segsum_term_count(call),
        .width = call->width,
        .segment_count = call->segment_count,
        .segment_length = call->segment_length,
        .gathers = call->kernel == SEGSUM_BAG,
        .is_mean = call->reduction == SEGSUM_MEAN,
        .is_min = call->reduction == SEGSUM_MIN,
        .empty = call->empty == SEGSUM_EMPTY_ZERO     ? EMPTY_ZERO
                 : call->empty == SEGSUM_EMPTY_FINITE ? EMPTY_FINITE
                                                      : EMPTY_IDENTITY,
        .part_count = 1,
        .block_count = 1,
        .lane_count = 1,
    };
}

/* Lays up to `max_lanes` work-items along `width` columns, and makes a block of what they cover. */
void divide_into_blocks(job *work, const launch_shape *shape, long width, long max_lanes) {
    work->lane_count = 1;
    while (work->lane_count < smaller(width, smaller(max_lanes, shape->group_size)))
        work->lane_count *= 2;
    work->block_size = shape->is_gpu ? work->lane_count : block_width(shape);
    work->block_count = divide_up(width, work->block_size);
}

/* Into at most `wanted` parts, each a whole `multiple`, and none empty unless `size` is 0. */
void divide_into_parts(job *work, long size, long wanted, long multiple) {
    const long covered = larger(size, 1);
    work->part_size = round_up(divide_up(covered, wanted), multiple);
    work->part_count = divide_up(covered, work->part_size);
}
