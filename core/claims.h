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

segsum_status claims_copy(claim_list *list, const segsum_claim *claims, size_t count, size_t stride,
                          char *message);

/* The first claim that covers the step, or NULL. */
const segsum_claim *claims_find(const claim_list *list, segsum_dtype dtype, const plan_step *step);

/* The accuracy and flags that hold for the whole plan; or SEGSUM_UNSUPPORTED, with what is not
 * claimed. */
segsum_status claims_cover(const claim_list *list, const call_plan *plan, segsum_claim *terms,
                           char *message);

#endif
