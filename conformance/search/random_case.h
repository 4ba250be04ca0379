/* Seeded cases for `segsum check --random`. Case `index` of a seed depends on nothing else, and is
 * the same on every machine. */
#ifndef CONFORMANCE_SEARCH_RANDOM_CASE_H
#define CONFORMANCE_SEARCH_RANDOM_CASE_H

#include "harness/problem.h"

/* Builds nothing, so a filter can ask it first. */
segsum_dtype random_case_dtype(uint64_t seed, int64_t index);

/* Every case reaches a kernel, and about one in six has a bad index. Values and output together
 * have 100K to 400K elements in about one case in 40, and a few thousand in most. */
bool random_case_build(uint64_t seed, int64_t index, sum_problem *built, char *message);

#endif
