#ifndef HARNESS_REFERENCE_EXACT_VALUES_H
#define HARNESS_REFERENCE_EXACT_VALUES_H

#include "harness/reference/segments.h"

/* Overwrites the request's values, and its weights, with small whole numbers that every order of
 * additions sums exactly, none of them 0 at a segment's ends. On a long segment the error bound
 * alone would pass an output of zeros; on these values it passes nothing but the answer. For a max
 * or a min, each segment has one extreme, in a place of its own.
 *
 * `flags` are the claim's: a narrow accumulator needs sparser values. */
void write_exact_values(const segsum_request *request, const segsum_tensor *output, uint32_t flags,
                        uint64_t seed);

/* For a max or a min: overwrites the values with finite numbers of any size, such that the one
 * extreme of each segment differs from the rest only in and below one bit. */
void write_close_values(const segsum_request *request, const segsum_tensor *output);

#endif
