/* The operators' argument checks, apart from their arithmetic. */
#ifndef CORE_REQUEST_H
#define CORE_REQUEST_H

#include "core/operators.h"

/* As strchr() does, it leaves keeping a constant request constant to the caller. */
static inline segsum_tensor *request_input(const segsum_request *request, input_role role) {
    const segsum_tensor *const inputs[INPUT_COUNT] = {&request->values, &request->indices,
                                                      &request->gather, &request->weights};
    return (segsum_tensor *)inputs[role];
}

/* Whether the operator takes that input and, if it is optional, the request gives it. */
static inline bool request_has(const segsum_request *request, input_role role) {
    const segsum_tensor *input = request_input(request, role);
    return input_name(request->op, role) && (!is_optional(role) || input->dtype || input->data);
}

/* Finds every error that comes before the splits_ and id_ ones. Reads no tensor's data. */
segsum_status request_check(const segsum_request *request, segsum_error *error);

/* The rest take a request that has passed request_check(). */

/* Finds the first bad split, id or gather index. */
segsum_status request_scan_indices(const segsum_request *request, segsum_error *error);

/* One bit for each axis that is reduced. */
uint32_t request_reduced_axes(const segsum_request *request);

/* How many rows the splits or ids share out: a bag takes a row once for each mention. */
static inline int64_t request_term_count(const segsum_request *request) {
    return (takes_gather(request->op) ? &request->gather : &request->values)->shape[0];
}

/* For callers that want one answer. Left open, `empty` is whichever the plugin claims first. */
static inline segsum_empty empty_or_identity(segsum_operator op, segsum_empty empty) {
    return empty || !operator_exists(op) || !takes_empty(op) ? empty : SEGSUM_EMPTY_IDENTITY;
}

static inline bool request_reduces_all(const segsum_request *request) {
    return request->reduce_all || (request->dim && request->dim_count == 0);
}

static inline bool request_ignores_indices(const segsum_request *request) {
    return takes_axes(request->op) || (operator_of(request->op)->ignores_indices_without_rows &&
                                       request->values.shape[0] == 0);
}

#endif
