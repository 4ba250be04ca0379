/* A carry is the sum of the rows that a part added to a segment which it did not finish. */
#ifndef XPU_SIM_CARRIES_H
#define XPU_SIM_CARRIES_H

#include "contiguous.h"

/* A carry is stored as a vector that holds its key, then its values. The key counts segments strip
 * after strip, and is NO_KEY for a part that met an invalid index. */
enum { NO_KEY = -1 };

static inline int64_t carry_bytes(const contiguous_job *job) {
    return VECTOR_BYTES + divide_up(job->strips.bytes, VECTOR_BYTES) * VECTOR_BYTES;
}

/* Every core of a cluster calls this once it has stored its own carry among `carries`, which are in
 * shared memory, and has no copy in flight. */
void SEGSUM_TYPED(combine_cores)(const part *self, segsum_xpu_address carries);

/* The kernel of the second launch, for one cluster. Its argument is the job. */
void SEGSUM_TYPED(combine_clusters)(segsum_xpu_core *core, const void *arguments);

#endif
