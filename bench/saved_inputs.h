/* The inputs of workloads, kept between rounds, since drawing them takes longer than timing them.
 * Most workloads draw the same numbers, so one copy serves many. */
#ifndef BENCH_SAVED_INPUTS_H
#define BENCH_SAVED_INPUTS_H

#include "bench/workload.h"

/* Starts all zero, but for `max_bytes`. */
typedef struct {
    size_t max_bytes;
    shared_tensor *originals;
    size_t count, bytes, shared_count;
} saved_inputs;

/* Gives the same workload with no output, and with inputs that the store owns. It is all zero if
 * there is no room for them. */
built_workload inputs_save(saved_inputs *store, const built_workload *built);
/* Builds it again. Unless it `may_be_overwritten`, a large input is the store's own pages. */
built_workload inputs_restore(const built_workload *saved, bool may_be_overwritten);
void inputs_free(saved_inputs *store);

#endif
