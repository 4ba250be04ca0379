/* What a suite's case becomes under an implementation's claims: a sweep gets a flavour and sizes,
 * and a random case that the claims do not cover gives way to one that they do. */
#ifndef CONFORMANCE_CHOSEN_CASE_H
#define CONFORMANCE_CHOSEN_CASE_H

#include "conformance/suite.h"

/* Not to be copied: the case points at the rest. */
typedef struct {
    suite_case tried;
    sweep_case sweep;
    case_name name;
    sum_problem problem; /* see forget_built_problem() */
} chosen_case;

typedef enum {
    CASE_NAMED,     /* a claim names its kernel, reduction and dtype, but may not cover the rest */
    CASE_UNNAMED,   /* none does; then only a file's case is complete */
    CASE_POINTLESS, /* it is there to meet a limit, and the claims have none */
} case_standing;

case_standing choose_case(const claim_list *claims, const case_suite *suite,
                          const suite_case *original, chosen_case *chosen);

/* Frees the problem, if choosing has built one. The case can still be built again. */
void forget_built_problem(chosen_case *chosen);

#endif
