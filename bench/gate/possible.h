/* Every workload, at every size, that a gate could time, and which side claims it. */
#ifndef BENCH_GATE_POSSIBLE_H
#define BENCH_GATE_POSSIBLE_H

#include "bench/catalogue.h"
#include "bench/gate/comparison.h"
#include "bench/gate/lost_claims.h"

/* Each takes in the one before. */
typedef enum { CLAIMED_BY_BOTH, CLAIMED_BY_CANDIDATE, GIVEN_BY_USER, LEFT_OUT } workload_need;

typedef struct {
    const workload *item; /* in the catalogue */
    int64_t size;
    const segsum_claim *claims[SIDES];
    workload_need need;
    bool is_wide, is_weighted;
    bool has_lesser_size;       /* one below or between the default sizes */
    bool is_taken, is_smallest; /* for bench/gate/choice.c */
} sized_workload;

/* Starts all zero. */
typedef struct {
    workload_list catalogue;
    sized_workload *items;
    size_t count;
    call_widths selected; /* whether any side claims them or not */
} possible_workloads;

/* Fails if nothing is selected, or on a fault of a case file. Free the list even then. */
bool possible_list(const workload_request *wanted, const claim_list *const claims[SIDES],
                   possible_workloads *made, char *message);
void possible_free(possible_workloads *made);

#endif
