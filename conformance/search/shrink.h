#ifndef CONFORMANCE_SEARCH_SHRINK_H
#define CONFORMANCE_SEARCH_SHRINK_H

#include "harness/problem.h"

/* Every candidate reaches a kernel, is no larger than the problem, and has a bad index exactly if
 * the problem has. */
typedef bool failure_test(void *context, const sum_problem *candidate);

/* Replaces a failing problem, which it frees, with the smallest and simplest that it finds to still
 * fail. It starts no test after `seconds`, and leaves alone a problem that reaches no kernel. */
void shrink(sum_problem *problem, failure_test *still_fails, void *context, double seconds);

#endif
