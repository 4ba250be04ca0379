/* How the kernels divide the machine and their work. */
#ifndef XPU_SIM_LAYOUT_H
#define XPU_SIM_LAYOUT_H

#include <segsum/sdk/xpu.h>
#include <stdbool.h>

enum {
    VECTOR_BYTES = SEGSUM_XPU_VECTOR_BYTES,
    INDEX_BYTES = sizeof(int64_t),
    /* Each kernel lays out its local memory in sixteenths, so all of them need 1 KiB. */
    LOCAL_UNITS = 16,
    /* The merge path uses no larger unit. A tile is added without compensation, and at this size
     * that takes at most 227 additions in a row (halves, 9 wide), where 256 are allowed. */
    LARGEST_UNIT = 1024,
    /* A core with less to read than this spends its time waiting for its first copy. */
    LEAST_BYTES_PER_CORE = 2048,
};

static inline int64_t smaller(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t larger(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static inline int64_t divide_up(int64_t a, int64_t b) {
    return (a + b - 1) / b;
}

/* Where share `index` starts, when `total` things are cut into `count` nearly equal shares. */
static inline int64_t share_start(int64_t total, int64_t count, int64_t index) {
    return total / count * index + smaller(total % count, index);
}

/* The whole vectors in `bytes`, but at least one: too small a memory then faults. */
static inline int64_t whole_vectors(int64_t bytes) {
    return larger(bytes / VECTOR_BYTES, 1) * VECTOR_BYTES;
}

static inline int64_t local_unit(const segsum_xpu_shape *shape) {
    return whole_vectors(shape->local_bytes / LOCAL_UNITS);
}

/* A row too wide for a buffer is reduced a strip of columns at a time. */
typedef struct {
    int64_t width; /* of a whole row */
    int64_t count;
    int64_t columns; /* of each strip but the last */
} strip_layout;

/* Strips of nearly equal width, whose partials fit `most_bytes` and fill whole vectors. */
static inline strip_layout cut_into_strips(int64_t width, int64_t partial_bytes,
                                           int64_t most_bytes) {
    if (width * partial_bytes <= most_bytes)
        return (strip_layout){width, 1, width};
    const int64_t lanes = smaller(VECTOR_BYTES, most_bytes) / partial_bytes;
    const int64_t vectors = divide_up(width, lanes);
    const int64_t count = divide_up(vectors, most_bytes / partial_bytes / lanes);
    return (strip_layout){width, count, divide_up(vectors, count) * lanes};
}

/* The strip after the last has none. */
static inline int64_t columns_of(strip_layout strips, int64_t strip) {
    return larger(smaller(strips.columns, strips.width - strip * strips.columns), 0);
}

/* Rows in global memory: `bytes` of each, `pitch` apart. */
typedef struct {
    segsum_xpu_address address;
    int64_t pitch, bytes;
} global_rows;

static inline global_rows strip_of(segsum_xpu_address matrix, int64_t element_bytes,
                                   strip_layout strips, int64_t strip) {
    return (global_rows){matrix + strip * strips.columns * element_bytes,
                         strips.width * element_bytes, columns_of(strips, strip) * element_bytes};
}

static inline global_rows list_at(segsum_xpu_address address, int64_t element_bytes) {
    return (global_rows){address, element_bytes, element_bytes};
}

static inline segsum_xpu_address row_address(global_rows rows, int64_t row) {
    return rows.address + row * rows.pitch;
}

/* The next `bytes` of the workspace, of which `*used` are taken. */
static inline segsum_xpu_address take_workspace(int64_t *used, int64_t bytes) {
    *used += bytes;
    return SEGSUM_XPU_WORKSPACE + *used - bytes;
}

/* How many cores it pays to use on so many bytes. */
static inline int64_t cores_for(const segsum_xpu_shape *shape, int64_t bytes) {
    return smaller(divide_up(bytes, LEAST_BYTES_PER_CORE),
                   shape->cluster_count * shape->core_count);
}

/* A launch of about `cores` cores, and no fewer, on as few clusters as hold them. */
static inline segsum_xpu_launch launch_of(const segsum_xpu_shape *shape, int64_t cores) {
    const int64_t clusters = divide_up(cores, shape->core_count);
    return (segsum_xpu_launch){.cluster_count = clusters, .core_count = divide_up(cores, clusters)};
}

/* Runs a named kernel on a launch_of() that many cores. */
static inline segsum_status run_on_cores(void *device, const segsum_call *call, int64_t cores,
                                         segsum_xpu_launch launch, char *message) {
    const segsum_xpu_launch size = launch_of(segsum_xpu_shape_of(device), cores);
    launch.cluster_count = size.cluster_count;
    launch.core_count = size.core_count;
    return segsum_xpu_run(device, call, &launch, message);
}

static inline int64_t core_number(const segsum_xpu_core *core) {
    return core->cluster * core->core_count + core->index;
}

static inline int64_t launched_cores(const segsum_xpu_core *core) {
    return core->cluster_count * core->core_count;
}

#endif
