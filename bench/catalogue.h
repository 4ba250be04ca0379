/* The workloads that a run may choose from, and bench's choice (docs/guides/timing.md). */
#ifndef BENCH_CATALOGUE_H
#define BENCH_CATALOGUE_H

#include "bench/workload.h"
#include "harness/selection.h"

enum { USUAL_WIDE_ROW = 64 };

typedef struct {
    const case_set *files;
    bool is_built_in;
    const case_selection *selection;
    const int64_t *sizes; /* ascending */
    size_t size_count;
    bool has_default_sizes;
} workload_request;

/* All that the filter and the dtypes select, as yet without sizes. Those with the same data are
 * adjacent, the likeliest first. Built-in sums also come under every other reduction and
 * convention, and plain workloads come before them all, in the usual widths and in any others that
 * are given. */
workload_list catalogue_make(const workload_request *wanted, const int64_t *other_widths,
                             size_t other_count);
void catalogue_free(workload_list *catalogue);

/* Fails if it has nothing at these sizes, or if a size cannot fit the memory limit. */
bool catalogue_check(const workload_list *catalogue, const workload_request *wanted, char *message);

/* This shard's part of the listed workloads, or of the derived ones if it has no others, at each
 * size that they reach. The caller frees the items, even if this fails. */
bool workloads_for_bench(const workload_list *catalogue, const workload_request *wanted,
                         workload_list *chosen, char *message);

#endif
