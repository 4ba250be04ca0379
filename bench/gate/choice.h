/* Which workloads a gate times: all that was claimed, in few enough (docs/guides/gate.md). */
#ifndef BENCH_GATE_CHOICE_H
#define BENCH_GATE_CHOICE_H

#include "bench/gate/gate.h"
#include "bench/gate/possible.h"

/* Starts all zero. */
typedef struct {
    possible_workloads possible;
    workload_list timed; /* by this shard */
    /* For each of those: no shard has a smaller workload of its kernel, reduction and dtype. */
    bool *is_smallest;
    bool compares_here, compares_elsewhere; /* both sides claim a workload in such a shard */
} gate_choice;

/* Fails if nothing is selected, or on a fault of a case file. Free the choice even then. */
bool gate_choose(const workload_request *wanted, const claim_list *const claims[SIDES],
                 gate_choice *made, char *message);
void gate_choice_free(gate_choice *made);

/* After the timing, whose rows start at `first_timed`: adds an error for each kernel, reduction and
 * dtype of which every workload was skipped before the candidate could run it. */
void add_untried_claims(const gate_choice *made, size_t first_timed, gate_results *results);

#endif
