/* Reading the call's indices. `scratch` is a vector of local memory. */
#ifndef XPU_SIM_INDICES_H
#define XPU_SIM_INDICES_H

#include "stream.h"

enum { INDEX_LANES = VECTOR_BYTES / INDEX_BYTES };

static inline void start_reading_indices(stream *reader, int64_t begin, int64_t limit) {
    stream_start_reading(reader, list_at(SEGSUM_XPU_INDICES, INDEX_BYTES), begin, limit);
}

static inline int64_t load_index(segsum_xpu_core *core, segsum_xpu_address address) {
    int64_t index;
    segsum_xpu_load(core, &index, address, INDEX_BYTES);
    return index;
}

static inline void store_index(segsum_xpu_core *core, segsum_xpu_address address, int64_t index) {
    segsum_xpu_store(core, address, &index, INDEX_BYTES);
}

static inline segsum_xpu_vector in_every_lane(int64_t index) {
    return (segsum_xpu_vector){
        .as_int64 = {index, index, index, index, index, index, index, index}};
}

/* One index, at the price of a whole copy's latency. */
int64_t fetch_index(segsum_xpu_core *core, segsum_xpu_address scratch, int64_t position);

/* `count` indices in global memory, each in the bits of an int64 from `shift` up. */
typedef struct {
    segsum_xpu_address address;
    int64_t count;
    int shift;
} index_list;

/* The search for a merge-path cut. Counts the leading indices for which index + weight * (how many
 * up to and including it) <= step. On invalid indices the answer means nothing, but still lies in
 * [0, count]. */
int64_t count_indices_before(segsum_xpu_core *core, segsum_xpu_address scratch, index_list list,
                             int64_t weight, int64_t step);

#endif
