/* Settles what a suite's case is for one implementation: whether it takes part, a sweep's flavour
 * and sizes, or the random case that stands in for one outside its claims. */
#ifndef CONFORMANCE_CASTING_H
#define CONFORMANCE_CASTING_H

#include "conformance/suite.h"

/* Not to be copied: the case points at the rest. */
typedef struct {
    suite_case tried;
    sweep_case sweep;
    case_name name;
    sum_problem problem; /* the caller frees it, if the case takes part */
} cast_case;

/* Only a case that takes part gets a result, though that may still be a skip. */
typedef enum {
    CAST_TAKES_PART,
    CAST_UNCLAIMED, /* it is built in and optional, and the plugin has not asked for it */
    CAST_POINTLESS,
} casting;

/* A plugin that did not open has no claims, and so leaves nothing unclaimed. */
casting cast_for(const claim_list *claims, const case_suite *suite, const suite_case *original,
                 cast_case *cast);

/* Whether a file's case has a half dtype, a reduction other than a sum, or a bag. */
bool is_optional_case(const suite_case *from_file);

#endif
