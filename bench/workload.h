/* A case at one size, for timing: what bench and gate share. */
#ifndef BENCH_WORKLOAD_H
#define BENCH_WORKLOAD_H

#include "harness/cases/case_file.h"
#include "harness/implementation.h"
#include "harness/selection.h"
#include "reports/workload_record.h"

typedef struct {
    const case_entry *entry;
    workload_record record;
} workload;

typedef struct {
    workload *items;
    size_t count;
} workload_list;

/* Each selected case at each size that it reaches, or at its own. Fails if that leaves nothing, or
 * if a size cannot fit the memory limit. The caller frees the items, even then. */
bool workloads_select(const case_set *files, const case_selection *selection, const int64_t *sizes,
                      size_t size_count, workload_list *chosen, char *message);

/* Spreads the pages of all later workloads over the memory nodes, since one thread fills them and
 * all threads read them. Returns how they are placed, for the record. */
const char *workloads_spread_memory(void);

typedef struct {
    sum_problem problem;
    call_plan plan;
    shared_tensor output;
    size_t bytes; /* of values, indices and output */
} built_workload;

/* A skip if there is nothing that can be timed; a failure for a fault of the case file. Free it in
 * any event. */
verdict workload_build(const workload *chosen, size_t max_bytes, built_workload *built,
                       char *message);
void workload_free(built_workload *built);

/* Why this implementation cannot be timed on anything, or NULL. */
const char *reason_not_to_time(const implementation *impl);

/* The rest leave why in reply->message. */

/* Loads the workload and makes the untimed first call. A skip if it is not claimed. */
verdict workload_begin(const built_workload *built, implementation *impl, worker_reply *reply);

/* How many calls, of the kernel or of the probe, take about `seconds`; at least one. */
verdict workload_count_calls(implementation *impl, bool probe, double seconds, int64_t *call_count,
                             worker_reply *reply);

/* Judges what the last timed call wrote. */
verdict workload_verify(const built_workload *built, implementation *impl, worker_reply *reply);

/* Overwrites the values with ones that must sum exactly, and judges a call on those. */
verdict workload_verify_exactly(built_workload *built, implementation *impl, worker_reply *reply);

#endif
