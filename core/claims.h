/* What a plugin's claims mean for a plan. */
#ifndef CORE_CLAIMS_H
#define CORE_CLAIMS_H

#include "core/plan.h"

enum { MAX_CLAIMS = 128 };

/* A plugin's list, copied out to this host's stride. */
typedef struct {
    size_t count;
    segsum_claim rows[MAX_CLAIMS];
} claim_list;

/* Members that the plugin's ABI lacks become zero. Refuses a claim with an undefined bit. */
segsum_status claims_copy(claim_list *list, const segsum_claim *claims, size_t count, size_t stride,
                          uint32_t abi_version, char *message);

/* Whether any claim is for this kernel, dtype and reduction, at whatever size. Each may be a mask.
 */
bool claims_name_reduction(const claim_list *list, segsum_kernel kernel, segsum_dtype dtype,
                           segsum_reduction reduction);

static inline bool claims_name(const claim_list *list, segsum_kernel kernel, segsum_dtype dtype) {
    return claims_name_reduction(list, kernel, dtype, ALL_REDUCTIONS);
}

static inline segsum_empty claim_empties(const segsum_claim *claim) {
    return claim->empties ? claim->empties : SEGSUM_EMPTY_IDENTITY;
}

/* Whether its `empties` decide anything. */
static inline bool claim_has_conventions(const segsum_claim *claim) {
    return (claim->kernels & ~SEGSUM_BAG) && (claim->reductions & ~SEGSUM_SUM);
}

/* The dtype in which the plan's indices reach a kernel with that claim. */
segsum_dtype claim_index_dtype(const segsum_claim *claim, const call_plan *plan);

/* The convention that the step runs under; 0 if it asks for one that the claim lacks. */
segsum_empty claim_empty_for(const segsum_claim *claim, const plan_step *step);

/* The first claim that covers the step, or NULL. */
const segsum_claim *claims_find(const claim_list *list, segsum_dtype dtype, const plan_step *step);

/* The next multiple that the claim takes; or its largest, if that would pass max_width. */
int64_t claim_round_width(const segsum_claim *claim, int64_t width);
/* The step's width, rounded for a claim that takes only multiples unless another covers it. */
int64_t claims_round_width(const claim_list *list, segsum_dtype dtype, const plan_step *step);

/* The accuracy, flags and alignment that hold for the whole plan, and in `empties` the convention
 * that it runs under; or SEGSUM_UNSUPPORTED, with what is not claimed. */
segsum_status claims_cover(const claim_list *list, const call_plan *plan, segsum_claim *terms,
                           char *message);

/* SEGSUM_UNSUPPORTED if a packed request's inputs break what those terms assume. */
segsum_status claims_admit(const segsum_claim *terms, const segsum_request *request, char *message);

/* Both of the above. */
segsum_status claims_accept(const claim_list *list, const segsum_request *request,
                            const call_plan *plan, segsum_claim *terms, char *message);

#endif
