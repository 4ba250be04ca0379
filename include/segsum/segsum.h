/* Segmented sums for callers: six operators on any implementation. docs/operators.md has each
 * operator's contract. No function prints, aborts or keeps global state. */
#ifndef SEGSUM_SEGSUM_H
#define SEGSUM_SEGSUM_H

#include <segsum/plugin.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SEGSUM_MAX_RANK 8

/* More values of segsum_status. A request is checked for the operators' errors in this order. */
enum {
    SEGSUM_BAD_DTYPE = 32,
    SEGSUM_BAD_RANK,
    SEGSUM_BAD_ARGUMENT,
    SEGSUM_BAD_AXIS,
    SEGSUM_LENGTH_MISMATCH,
    SEGSUM_EMPTY_INPUT,
    SEGSUM_SPLITS_START,
    SEGSUM_SPLITS_DECREASE,
    SEGSUM_SPLITS_END,
    SEGSUM_ID_NEGATIVE,
    SEGSUM_ID_DECREASE,
    SEGSUM_ID_GAP,
    SEGSUM_ID_RANGE,
    SEGSUM_TOO_LARGE,

    SEGSUM_BAD_PLUGIN = 64, /* no such implementation, or a file that is no usable plugin */
};

/* Written only by a function that fails. */
typedef struct segsum_error {
    segsum_status status;
    int64_t position; /* of the first bad split or id; otherwise -1 */
    char message[SEGSUM_MESSAGE_SIZE];
} segsum_error;

/* A view of memory that someone else owns. */
typedef struct segsum_tensor {
    void *data;
    segsum_dtype dtype;
    int32_t rank;
    int64_t shape[SEGSUM_MAX_RANK];
    const int64_t *strides; /* in elements, one an axis; NULL: packed, last axis fastest */
} segsum_tensor;

typedef uint32_t segsum_operator;
enum {
    SEGSUM_REDUCE_SUBARRAYS_SUM = 1,
    SEGSUM_RAGGED_SUM,
    SEGSUM_SEGMENT_SUM,
    SEGSUM_SORTED_SEGMENT_SUM,
    SEGSUM_UNSORTED_SEGMENT_SUM,
    SEGSUM_REDUCE_SUM,
};

/* One call of an operator. Leave zero whatever it does not take. Members are only ever appended. */
typedef struct segsum_request {
    size_t struct_size; /* sizeof(segsum_request) */
    segsum_operator op;
    bool keep_dim;
    bool reduce_all;
    segsum_tensor values;
    segsum_tensor indices;       /* row_splits or segment_ids */
    const int64_t *num_segments; /* NULL: not given */
    const int64_t *dim;          /* NULL: {0} */
    size_t dim_count;            /* 0, with `dim` given: every axis */
    size_t max_bytes;            /* of inputs, output and partial sums together; 0: no limit */
} segsum_request;

/* The names that case files use, such as "id_gap", "float32" and "ragged_sum"; "unknown" for a
 * value that has none. */
SEGSUM_EXPORT const char *segsum_status_name(segsum_status status);
SEGSUM_EXPORT const char *segsum_dtype_name(segsum_dtype dtype);
SEGSUM_EXPORT const char *segsum_operator_name(segsum_operator op);

#ifdef __cplusplus
}
#endif

#endif
