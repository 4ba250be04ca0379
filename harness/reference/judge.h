/* Holds an output against the reference, by the rules in docs/reference/operators.md. */
#ifndef HARNESS_REFERENCE_JUDGE_H
#define HARNESS_REFERENCE_JUDGE_H

#include "harness/reference/sums.h"

typedef struct {
    int64_t count; /* of wrong elements; the rest is about the first */
    int64_t element;
    reference_sum expected; /* for a mean, `sum` is that already */
    long double allowed;
} mismatch;

/* Each returns whether every element is right. The request is packed and valid. */

/* For a kernel's output, under the accuracy, flags and `empties` of claims_cover(). */
bool judge_output(const segsum_request *request, const segsum_tensor *output,
                  const segsum_claim *terms, mismatch *found);
/* For an output that somebody typed, from inputs that were typed as decimals too. */
bool judge_typed_output(const segsum_request *request, const segsum_tensor *output,
                        mismatch *found);

/* Whether every byte of the element is `poison`. */
bool holds_poison(const segsum_tensor *output, int64_t element, int poison);

/* Names the element, its segment, and the actual, expected and allowed values. `poison` is the byte
 * that filled the output before the call, or -1. */
void explain_mismatch(const segsum_request *request, const segsum_tensor *output,
                      const mismatch *found, int poison, char *message);

#endif
