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
    /* The contiguous sums use no larger unit: a tile is added without compensation, and at this
     * size that is at most 128 additions in a row. */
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

/* A row too wide for a buffer is summed a strip of columns at a time. */
typedef struct {
    int64_t row_bytes;
    int64_t count;
    int64_t bytes; /* of each but the last; whole vectors, unless there is just one */
} strip_layout;

static inline strip_layout cut_into_strips(int64_t row_bytes, int64_t most_bytes) {
    if (row_bytes <= most_bytes)
        return (strip_layout){row_bytes, 1, row_bytes};
    const int64_t count = divide_up(row_bytes, most_bytes);
    return (strip_layout){row_bytes, count,
                          divide_up(row_bytes, count * VECTOR_BYTES) * VECTOR_BYTES};
}

/* Rows in global memory: `bytes` of each, `pitch` apart. */
typedef struct {
    segsum_xpu_address address;
    int64_t pitch, bytes;
} global_rows;

static inline global_rows strip_of(segsum_xpu_address matrix, strip_layout strips, int64_t strip) {
    const int64_t left = strip * strips.bytes;
    return (global_rows){matrix + left, strips.row_bytes,
                         smaller(strips.bytes, strips.row_bytes - left)};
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

static inline int64_t core_number(const segsum_xpu_core *core) {
    return core->cluster * core->core_count + core->index;
}

/* Room for one carry of each cluster (see carries_tmpl.c), at the start of the workspace. */
static inline int64_t carry_workspace_bytes(const segsum_xpu_shape *shape) {
    return shape->cluster_count * (VECTOR_BYTES + LARGEST_UNIT);
}

#endif
