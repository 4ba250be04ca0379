/* A plugin that claims less is sent less, so neither conformance nor timing would miss the rest. */
#ifndef BENCH_GATE_LOST_CLAIMS_H
#define BENCH_GATE_LOST_CLAIMS_H

#include "core/claims.h"
#include "reports/gate_results.h"

/* Adds an error, named claims/KERNEL, for each kernel and dtype in which the candidate takes fewer
 * calls than the baseline, or promises less. */
void add_lost_claims(const claim_list *baseline, const claim_list *candidate,
                     gate_results *results);

#endif
