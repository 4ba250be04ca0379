/* A part shares the segments at its two ends with its neighbours, so it leaves them as partials.
 * Its head is what it added to the first segment that it finished, and its carry what it added to
 * the one that it did not. Each is stored as whole vectors: a strip of partials, then a label. */
#ifndef XPU_SIM_CARRIES_H
#define XPU_SIM_CARRIES_H

#include "merge_path.h"

/* Both are counted strip after strip. `row` is where a head ends, or where a carry starts. */
typedef struct {
    int64_t segment, row;
} label;

enum { LABEL_BYTES = sizeof(label) };

typedef struct {
    label head, carry;
} part_ends;

static inline label label_of(const merge_job *job, int64_t strip, int64_t segment, int64_t row) {
    return (label){strip * job->call->segment_count + segment,
                   strip * segsum_term_count(job->call) + row};
}

/* Of one part's head and carry together. */
static inline int64_t ends_bytes(const merge_job *job) {
    const int64_t bytes = job->strips.columns * job->arithmetic->partial_bytes + LABEL_BYTES;
    return 2 * divide_up(bytes, VECTOR_BYTES) * VECTOR_BYTES;
}

static inline segsum_xpu_address head_of(const merge_job *job, segsum_xpu_address ends,
                                         int64_t index) {
    return ends + index * ends_bytes(job);
}

/* The most bytes of partials for which shared memory has room, in this launch and the next. */
static inline int64_t widest_carry(const segsum_xpu_shape *shape, const segsum_xpu_launch *launch) {
    const int64_t parts = larger(launch->core_count, launch->cluster_count);
    return whole_vectors(shape->shared_bytes / parts / 2) - LABEL_BYTES;
}

/* The start of the workspace holds the head and the carry of each cluster. */
static inline int64_t carry_workspace_bytes(const segsum_xpu_shape *shape) {
    return shape->cluster_count * 2 * (LARGEST_UNIT + VECTOR_BYTES);
}

/* Every core of a cluster calls this once it has walked its part. `ends` is in shared memory. */
void join_cores(part *own, segsum_xpu_address ends, part_ends labels);

/* The kernel of the second launch, for one cluster. Its argument is the job. */
void join_clusters(segsum_xpu_core *core, const void *arguments);

#endif
