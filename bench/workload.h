/* A case at one size, for timing: what bench and gate share. */
#ifndef BENCH_WORKLOAD_H
#define BENCH_WORKLOAD_H

#include "harness/cases/case_file.h"
#include "harness/implementation.h"
#include "harness/selection.h"
#include "reports/workload_record.h"

#define WORKLOAD_ADVICE                                                                            \
    "most are float32 sums, so give --dtype for another dtype, and --filter max-, mean- or bag/ "  \
    "for another operation"

typedef struct {
    const case_entry *entry;
    workload_record record;
    bool is_optional; /* a gate skips it if the candidate does not claim it */
} workload;

typedef struct {
    workload *items;
    size_t count;
    /* The dtypes that each kernel is asked for, by its bit's place, in this shard or another. */
    segsum_dtype in_whole[KERNEL_COUNT];
} workload_list;

typedef struct {
    const case_set *files;
    const case_selection *selection;
    const int64_t *sizes; /* ascending */
    size_t size_count;
} workload_request;

/* Each selected case at each size that it reaches, or at its own. Fails if that leaves nothing in
 * any shard, or if a size cannot fit the memory limit. The caller frees the items, even then. */
bool workloads_select(const workload_request *wanted, workload_list *chosen, char *message);

/* For each kernel and each dtype that both claim but no workload has: adds the first selected case
 * that comes in that dtype, at its least size. */
bool workloads_add_other_dtypes(const workload_request *wanted, const claim_list *first,
                                const claim_list *second, workload_list *chosen, char *message);

/* Spreads the pages of all later workloads over the memory nodes, since one thread fills them and
 * all threads read them. Returns how they are placed, for the record. */
const char *workloads_spread_memory(void);

typedef struct {
    sum_problem problem;
    call_plan plan;
    shared_tensor output;
    size_t bytes; /* of the inputs and the output; of a bag's values, the rows that it gathers */
} built_workload;

/* A skip if there is nothing that can be timed; a failure for a fault of the case file. Free it in
 * any event. */
verdict workload_build(const workload *chosen, size_t max_bytes, built_workload *built,
                       char *message);
void workload_free(built_workload *built);

/* What an implementation that claims the workload has promised for it. */
segsum_claim terms_for(const implementation *impl, const built_workload *built);

/* May build it to find out. */
bool workload_is_claimed(const workload *chosen, size_t max_bytes, const claim_list *claims);

/* Why this implementation cannot be timed on anything, or NULL. */
const char *reason_not_to_time(const implementation *impl);

#endif
