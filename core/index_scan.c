/* Kernels only say that some index is bad. This plain scan says which, and why. */
#include "core/request.h"

#include "core/error.h"
#include "core/tensor.h"

#include <inttypes.h>

static segsum_status scan_splits(const segsum_request *request, segsum_error *error) {
    const int64_t last = request->indices.shape[0] - 1, rows = request_term_count(request);
    int64_t before = tensor_index_at(&request->indices, 0);
    if (before != 0)
        return REFUSE_AT(error, SEGSUM_SPLITS_START, 0, "row_splits[0] is %" PRId64 ", not 0",
                         before);
    for (int64_t i = 1; i <= last; i++) {
        const int64_t split = tensor_index_at(&request->indices, i);
        if (split < before)
            return REFUSE_AT(error, SEGSUM_SPLITS_DECREASE, i,
                             "row_splits[%" PRId64 "] is %" PRId64 ", below the %" PRId64
                             " before it",
                             i, split, before);
        before = split;
    }
    const bool is_bag = takes_gather(request->op);
    if (before != rows)
        return REFUSE_AT(
            error, SEGSUM_SPLITS_END, last,
            "row_splits[%" PRId64 "], the last, is %" PRId64 " but %s has %" PRId64 " %s", last,
            before, is_bag ? "gather" : "values", rows, is_bag ? "entries" : "rows");
    return SEGSUM_OK;
}

static segsum_status scan_gather(const segsum_request *request, segsum_error *error) {
    const int64_t rows = request->values.shape[0];
    for (int64_t i = 0; i < request->gather.shape[0]; i++) {
        const int64_t row = tensor_index_at(&request->gather, i);
        if (row < 0 || row >= rows)
            return REFUSE_AT(error, SEGSUM_GATHER_RANGE, i,
                             "gather[%" PRId64 "] is %" PRId64 " but values has %" PRId64 " rows",
                             i, row, rows);
    }
    return SEGSUM_OK;
}

static segsum_status refuse_id(segsum_error *error, segsum_status status, int64_t position,
                               int64_t id, const char *relation, int64_t other) {
    return REFUSE_AT(error, status, position,
                     "segment_ids[%" PRId64 "] is %" PRId64 ", %s %" PRId64, position, id, relation,
                     other);
}

static segsum_status scan_ids(const segsum_request *request, segsum_error *error) {
    const bool sorted = !takes_unsorted_ids(request->op);
    const bool has_no_gaps = forbids_gaps(request->op);
    int64_t before = 0;
    for (int64_t i = 0; i < request->indices.shape[0]; i++) {
        const int64_t id = tensor_index_at(&request->indices, i);
        if (sorted && id < 0)
            return refuse_id(error, SEGSUM_ID_NEGATIVE, i, id, "below", 0);
        if (sorted && id < before)
            return refuse_id(error, SEGSUM_ID_DECREASE, i, id, "below the previous id,", before);
        if (has_no_gaps && i > 0 && id - before > 1)
            return refuse_id(error, SEGSUM_ID_GAP, i, id, "which leaves a gap after", before);
        if (request->num_segments && id >= *request->num_segments)
            return refuse_id(error, SEGSUM_ID_RANGE, i, id, "but num_segments is",
                             *request->num_segments);
        before = id;
    }
    return SEGSUM_OK;
}

segsum_status request_scan_indices(const segsum_request *request, segsum_error *error) {
    if (request_ignores_indices(request))
        return SEGSUM_OK;
    if (!takes_splits(request->op))
        return scan_ids(request, error);
    TRY(scan_splits(request, error));
    return takes_gather(request->op) ? scan_gather(request, error) : SEGSUM_OK;
}
