/* A case at one size, for timing: what bench and gate share. */
#ifndef BENCH_WORKLOAD_H
#define BENCH_WORKLOAD_H

#include "bench/plain_workload.h"
#include "harness/implementation.h"
#include "reports/workload_record.h"

typedef struct {
    const case_entry *entry; /* NULL for a plain workload */
    plain_shape plain;
    segsum_kernel kernel;
    segsum_dtype dtype;
    segsum_reduction reduction; /* a sum's data may be taken under another */
    segsum_empty empty;         /* and under this convention; 0: the case's own */
    bool is_built_in;
    size_t data_number; /* the same for all that differ only in those three */
    workload_record record;
} workload;

typedef struct {
    workload *items;
    size_t count;
} workload_list;

/* Whether a case file has it as it is. The others are derived by rule. */
static inline bool workload_is_listed(const workload *chosen) {
    return chosen->entry && chosen->entry->reduction == chosen->reduction;
}

/* 0 for a case of fixed size. */
static inline int64_t workload_least_size(const workload *chosen) {
    return chosen->entry ? chosen->entry->least_size : chosen->plain.width;
}

/* Its inputs, as `build` (case_build or case_outline) makes them. */
segsum_status workload_inputs(const workload *chosen, case_builder *build, size_t max_bytes,
                              sum_problem *made, char *message);

int64_t problem_size(const sum_problem *problem);

/* Plans it on the outline of any workload that has its data and size. False if that reaches no
 * kernel. */
bool workload_plan(const workload *chosen, const sum_problem *outline, call_plan *plan);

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

/* Whether a plugin with those terms has any use for it. One that is sent int64 indices whatever the
 * caller has would be timed just as on the workload's int64 twin. */
static inline bool workload_suits(const workload *chosen, const segsum_claim *terms) {
    return !chosen->plain.has_int32_indices ||
           (terms->flags & (SEGSUM_INT32_INDICES | SEGSUM_EITHER_INDICES));
}

/* Leaves in `message` why it does not. */
bool workload_is_accepted(const workload *chosen, const built_workload *built,
                          const claim_list *claims, char *message);
/* May build it to find out. */
bool workload_is_claimed(const workload *chosen, size_t max_bytes, const claim_list *claims);

/* Why this implementation cannot be timed on anything, or NULL. */
const char *reason_not_to_time(const implementation *impl);

#endif
