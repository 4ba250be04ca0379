#include "core/request.h"

#include "core/error.h"
#include "core/names.h"
#include "core/tensor.h"

#include <inttypes.h>
#include <sys/param.h>

static segsum_status check_other_dtype(const segsum_request *request, input_role role,
                                       segsum_error *error) {
    const segsum_dtype dtype = request_input(request, role)->dtype;
    const bool takes_int32 = holds_indices(role) && takes_reduction(request->op);
    const segsum_dtype wanted = holds_indices(role) ? SEGSUM_INT64 : request->values.dtype;
    if (dtype == wanted || (takes_int32 && dtype == SEGSUM_INT32))
        return SEGSUM_OK;
    return REFUSE(error, SEGSUM_BAD_DTYPE, "%s must be %s%s, not %s", input_name(request->op, role),
                  takes_int32 ? "int32 or " : "", segsum_dtype_name(wanted),
                  segsum_dtype_name(dtype));
}

static segsum_status check_dtypes(const segsum_request *request, segsum_error *error) {
    const segsum_dtype dtype = request->values.dtype;
    if (!dtype_exists(dtype))
        return REFUSE(error, SEGSUM_BAD_DTYPE, "values must be one of " DTYPE_NAMES);
    const bool is_mean = takes_reduction(request->op) && request->reduction == SEGSUM_MEAN;
    if (!dtype_is_float(dtype) && (is_mean || takes_gather(request->op)))
        return REFUSE(error, SEGSUM_BAD_DTYPE, "%s takes floats, but values is %s",
                      is_mean ? "a mean" : segsum_operator_name(request->op),
                      segsum_dtype_name(dtype));
    for (input_role role = INPUT_VALUES + 1; role < INPUT_COUNT; role++)
        if (request_has(request, role))
            TRY(check_other_dtype(request, role, error));
    return SEGSUM_OK;
}

static segsum_status check_ranks(const segsum_request *request, segsum_error *error) {
    const int least = takes_axes(request->op) ? 0 : 1;
    const int rank = request->values.rank;
    if (request->op == SEGSUM_REDUCE_SUBARRAYS_SUM && rank != 1)
        return REFUSE(error, SEGSUM_BAD_RANK,
                      "values has rank %d; reduce_subarrays_sum takes rank 1 (ragged_sum takes "
                      "inner dimensions)",
                      rank);
    if (rank < least || rank > SEGSUM_MAX_RANK)
        return REFUSE(error, SEGSUM_BAD_RANK, "values has rank %d; %s takes ranks %d to %d", rank,
                      segsum_operator_name(request->op), least, SEGSUM_MAX_RANK);
    for (input_role role = INPUT_VALUES + 1; role < INPUT_COUNT; role++)
        if (request_has(request, role) && request_input(request, role)->rank != 1)
            return REFUSE(error, SEGSUM_BAD_RANK, "%s has rank %d, not 1",
                          input_name(request->op, role), request_input(request, role)->rank);
    return SEGSUM_OK;
}

static const char *stray_argument(const segsum_request *request) {
    const segsum_operator op = request->op;
    if (request->num_segments && operator_of(op)->num_segments == NOT_TAKEN)
        return "num_segments";
    if (request->reduction && !takes_reduction(op))
        return "reduction";
    if (request->empty && !takes_empty(op))
        return "empty";
    for (input_role role = INPUT_GATHER; role < INPUT_COUNT && !takes_gather(op); role++)
        if (request_input(request, role)->dtype)
            return input_name(SEGSUM_EMBEDDING_BAG, role);
    if (takes_axes(op))
        return request->indices.dtype ? "indices" : NULL;
    if (request->dim)
        return "dim";
    if (request->keep_dim)
        return "keep_dim";
    return request->reduce_all ? "reduce_all" : NULL;
}

static segsum_status check_extents(const char *name, const segsum_tensor *tensor,
                                   segsum_error *error) {
    for (int32_t axis = 0; axis < tensor->rank; axis++)
        if (tensor->shape[axis] < 0)
            return REFUSE(error, SEGSUM_BAD_ARGUMENT, "%s has a negative extent: %s", name,
                          format_shape(tensor->shape, tensor->rank).text);
    return SEGSUM_OK;
}

static bool is_none_or_one_of(uint32_t bit, uint32_t all) {
    return !(bit & ~all) && powerof2(bit);
}

static segsum_status check_reduction(const segsum_request *request, segsum_error *error) {
    const segsum_reduction reduction = reduction_or_sum(request->reduction);
    if (!is_none_or_one_of(reduction, ALL_REDUCTIONS))
        return REFUSE(error, SEGSUM_BAD_ARGUMENT, "reduction must be one of " REDUCTION_NAMES);
    if (!is_none_or_one_of(request->empty, ALL_EMPTIES))
        return REFUSE(error, SEGSUM_BAD_ARGUMENT, "empty must be one of " EMPTY_NAMES);
    if (!(reduction & reduction_or_sum(operator_of(request->op)->reductions)))
        return REFUSE(error, SEGSUM_BAD_ARGUMENT, "%s has no reduction %s",
                      segsum_operator_name(request->op), segsum_reduction_name(reduction));
    if (request_has(request, INPUT_WEIGHTS) && reduction != SEGSUM_SUM)
        return REFUSE(error, SEGSUM_BAD_ARGUMENT, "weights go only with a sum, not with a %s",
                      segsum_reduction_name(reduction));
    return SEGSUM_OK;
}

static segsum_status check_arguments(const segsum_request *request, segsum_error *error) {
    const char *name = segsum_operator_name(request->op), *stray = stray_argument(request);
    if (stray)
        return REFUSE(error, SEGSUM_BAD_ARGUMENT, "%s takes no %s", name, stray);
    if (operator_of(request->op)->num_segments == REQUIRED && !request->num_segments)
        return REFUSE(error, SEGSUM_BAD_ARGUMENT, "%s needs num_segments", name);
    if (request->num_segments && *request->num_segments < 0)
        return REFUSE(error, SEGSUM_BAD_ARGUMENT, "num_segments is negative: %" PRId64,
                      *request->num_segments);
    TRY(check_reduction(request, error));
    for (input_role role = INPUT_VALUES + 1; role < INPUT_COUNT; role++)
        if (request_has(request, role))
            TRY(check_extents(input_name(request->op, role), request_input(request, role), error));
    return check_extents("values", &request->values, error);
}

static segsum_status find_axes(const segsum_request *request, uint32_t *axes, segsum_error *error) {
    const int rank = request->values.rank;
    if (request_reduces_all(request)) {
        *axes = (1U << rank) - 1;
        return SEGSUM_OK;
    }
    *axes = 0;
    for (size_t i = 0; i < (request->dim ? request->dim_count : 1); i++) {
        const int64_t dim = request->dim ? request->dim[i] : 0;
        if (dim < -rank || dim >= rank)
            return REFUSE(error, SEGSUM_BAD_AXIS, "dim %" PRId64 " is out of range for rank %d",
                          dim, rank);
        const int axis = (int)(dim < 0 ? dim + rank : dim);
        if (*axes >> axis & 1)
            return REFUSE(error, SEGSUM_BAD_AXIS, "dim %" PRId64 " lists axis %d a second time",
                          dim, axis);
        *axes |= 1U << axis;
    }
    return SEGSUM_OK;
}

static segsum_status check_lengths(const segsum_request *request, segsum_error *error) {
    const int64_t rows = request->values.shape[0], count = request->indices.shape[0];
    if (request_has(request, INPUT_WEIGHTS) &&
        request->weights.shape[0] != request->gather.shape[0])
        return REFUSE(error, SEGSUM_LENGTH_MISMATCH,
                      "weights has %" PRId64 " entries but gather has %" PRId64,
                      request->weights.shape[0], request->gather.shape[0]);
    if (takes_splits(request->op)) {
        if (count == 0 && !request_ignores_indices(request))
            return REFUSE(error, SEGSUM_EMPTY_INPUT,
                          "row_splits is empty; no segments is written [0]");
        return SEGSUM_OK;
    }
    if (count != rows)
        return REFUSE(error, SEGSUM_LENGTH_MISMATCH,
                      "segment_ids has %" PRId64 " entries but values has %" PRId64 " rows", count,
                      rows);
    if (operator_of(request->op)->needs_rows && rows == 0)
        return REFUSE(error, SEGSUM_EMPTY_INPUT,
                      "values has 0 rows; segment_sum needs one (sorted_segment_sum does not)");
    return SEGSUM_OK;
}

segsum_status request_check(const segsum_request *request, segsum_error *error) {
    if (!operator_exists(request->op))
        return REFUSE(error, SEGSUM_BAD_ARGUMENT, "there is no operator %u", request->op);
    TRY(check_dtypes(request, error));
    TRY(check_ranks(request, error));
    TRY(check_arguments(request, error));
    uint32_t axes;
    return takes_axes(request->op) ? find_axes(request, &axes, error)
                                   : check_lengths(request, error);
}

uint32_t request_reduced_axes(const segsum_request *request) {
    uint32_t axes;
    segsum_error unused;
    find_axes(request, &axes, &unused);
    return axes;
}
