/* The reference: every output element's sum or extreme, unrounded, as a stream. */
#ifndef HARNESS_REFERENCE_SUMS_H
#define HARNESS_REFERENCE_SUMS_H

#include "harness/reference/segments.h"

/* An extreme reads as the exact sum of one term, though term_count has them all. */
typedef struct {
    int64_t term_count;
    int64_t integer; /* the whole answer for an integer dtype, wrapped to it */
    double special;  /* the IEEE sum of the terms that are not finite; 0 if there are none */
    /* Of the finite terms: */
    long double sum;
    long double magnitude; /* the sum of their absolute values */
    long double own_error; /* how far `sum` may be from the truth */
    double flushable;      /* the magnitude of the products that have a subnormal factor */
    bool is_whole;         /* every term is a whole number */
    bool exact;            /* every order of additions gives `sum`, in the values' dtype */
    bool exact_in_float32; /* the same for halves that are added in float32 */
} reference_sum;

/* Returns whether the element is right. */
typedef bool sum_visitor(void *context, int64_t element, const reference_sum *sum);

/* Visits once each element of `output` that may differ from its sum: one that equals it is right by
 * every rule. For a mean it visits them all. The request is packed and valid. */
void visit_differing_sums(const segsum_request *request, const segsum_tensor *output,
                          sum_visitor *visit, void *context);

/* The same for a max or a min. An empty segment is visited, unless another was right with the
 * same bits. */
void visit_differing_extremes(const segsum_request *request, const segsum_tensor *output,
                              sum_visitor *visit, void *context);

#endif
