/* A short cut past the judge, several times as fast. An output that is its sum or mean, rounded
 * once, is right under every claim. Adding plainly in doubles gives that sum closely enough, unless
 * the terms are doubles themselves. */
#ifndef HARNESS_REFERENCE_PLAIN_SUMS_H
#define HARNESS_REFERENCE_PLAIN_SUMS_H

#include "harness/reference/segments.h"

/* True only if judge_output() would be. `are_exact` says that the values are those of
 * write_exact_values(), or other small whole numbers. */
bool output_is_plainly_right(const segsum_request *request, const segsum_tensor *output,
                             const segsum_claim *terms, bool are_exact);

#endif
