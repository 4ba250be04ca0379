/* Segmented reductions for callers: the operators on any implementation.
 * docs/reference/operators.md has each operator's contract.
 *
 * No function prints or aborts. One that returns a status fills in `error`, which may be NULL, when
 * it fails. A call keeps no pointer that it is given, and never writes an input. Any thread may
 * call any function: calls on one context take turns, and different contexts run side by side. Only
 * closing or freeing a handle must wait for its other calls to return. In a child of fork(), a call
 * gives its result or SEGSUM_UNAVAILABLE (docs/reference/library.md says when). */
#ifndef SEGSUM_SEGSUM_H
#define SEGSUM_SEGSUM_H

#include <segsum/plugin.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SEGSUM_MAX_RANK 8

/* More values of segsum_status. A request is checked for the operators' errors in this order,
 * except that SEGSUM_GATHER_RANGE comes before SEGSUM_TOO_LARGE. */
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
    SEGSUM_GATHER_RANGE,

    SEGSUM_BAD_PLUGIN = 64, /* no such implementation, or a file that is no usable plugin */
    SEGSUM_ROW_RANGE,       /* a ragged tensor has no such row */
    SEGSUM_OVERFLOW,        /* only from Python and `segsum run`: this library wraps an int32 sum */
};

/* Written only by a function that fails. */
typedef struct segsum_error {
    segsum_status status;
    int64_t position; /* of the first bad split, id or gather index; otherwise -1 */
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
    /* These take a reduction, and int32 indices too. */
    SEGSUM_RAGGED_REDUCE,
    SEGSUM_SORTED_SEGMENT_REDUCE,
    SEGSUM_UNSORTED_SEGMENT_REDUCE,
    SEGSUM_AXIS_REDUCE,
    SEGSUM_EMBEDDING_BAG,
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
    segsum_reduction reduction;  /* 0: SEGSUM_SUM */
    segsum_empty empty;          /* 0: SEGSUM_EMPTY_IDENTITY */
    segsum_tensor gather;        /* embedding_bag only */
    segsum_tensor weights;       /* likewise; all zero: none */
} segsum_request;

/* An opened implementation. */
typedef struct segsum_context segsum_context;

/* Opens `implementation`: a name such as "openmp", looked for beside this library and then along
 * SEGSUM_PLUGIN_PATH, or a plugin's path, which has a slash or ends in .so. The plugin runs in this
 * process and is never unloaded. `settings` may be NULL. On failure, *context is NULL.
 *
 * A NULL `implementation` opens the best available: a GPU, else openmp, else serial. A call that
 * one does not claim, or has no memory for, goes to the next. Of `settings` it takes thread_count
 * only. */
SEGSUM_EXPORT segsum_status segsum_open(const char *implementation,
                                        const segsum_open_request *settings,
                                        segsum_context **context, segsum_error *error);

/* Calls that were prepared on it stay usable until they are freed. NULL is ignored. */
SEGSUM_EXPORT void segsum_close(segsum_context *context);

/* The name of the implementation that calls go to first. Valid until segsum_close(). */
SEGSUM_EXPORT const char *segsum_implementation_name(const segsum_context *context);

/* Gives the output's dtype and shape, as a packed tensor without data. Never reads the values,
 * whose data may be NULL. Success does not mean that every split or id is valid. */
SEGSUM_EXPORT segsum_status segsum_output_shape(const segsum_request *request,
                                                segsum_tensor *output, segsum_error *error);

/* Its size when packed; SIZE_MAX if its dtype, rank or shape is invalid, or the size overflows. */
SEGSUM_EXPORT size_t segsum_tensor_bytes(const segsum_tensor *tensor);

/* Does one call and waits for it. All memory is the host's, aligned to its element. `output` has
 * room for `output_bytes`, overlaps no input, and receives the packed result; after a failure its
 * contents are unspecified. Strides may be negative or zero. A CPU implementation works in place on
 * packed buffers that are aligned as its claim asks; any others are copied. So are halves, for a
 * sum or a mean over axes that lie apart.
 *
 * After SEGSUM_DEVICE_FAULT the context can only be closed. Any other failure leaves it usable. */
SEGSUM_EXPORT segsum_status segsum_compute(segsum_context *context, const segsum_request *request,
                                           void *output, size_t output_bytes, segsum_error *error);

/* A call whose inputs, output and workspace stay on the device. Its functions count as calls on its
 * context. */
typedef struct segsum_prepared segsum_prepared;

/* Checks the whole request, every index included, and copies its inputs to the device. On failure,
 * *prepared is NULL. */
SEGSUM_EXPORT segsum_status segsum_prepare(segsum_context *context, const segsum_request *request,
                                           segsum_prepared **prepared, segsum_error *error);

/* Copies in other values, of the same dtype and shape. If the implementation's claim rules them
 * out, as SEGSUM_NEEDS_NO_NAN can, the status is SEGSUM_UNSUPPORTED and the present values stay. */
SEGSUM_EXPORT segsum_status segsum_prepared_set_values(segsum_prepared *prepared,
                                                       const segsum_tensor *values,
                                                       segsum_error *error);

/* Does the call and waits for it, with no allocation and no copy. */
SEGSUM_EXPORT segsum_status segsum_prepared_run(segsum_prepared *prepared, segsum_error *error);

/* Copies out the packed result. Refused unless the present values have been run with success. */
SEGSUM_EXPORT segsum_status segsum_prepared_get_output(segsum_prepared *prepared, void *output,
                                                       size_t output_bytes, segsum_error *error);

/* NULL is ignored. */
SEGSUM_EXPORT void segsum_prepared_free(segsum_prepared *prepared);

/* The names that case files use, such as "id_gap", "float32" and "ragged_sum"; "unknown" for a
 * value that has none. */
SEGSUM_EXPORT const char *segsum_status_name(segsum_status status);
SEGSUM_EXPORT const char *segsum_dtype_name(segsum_dtype dtype);
SEGSUM_EXPORT const char *segsum_operator_name(segsum_operator op);
SEGSUM_EXPORT const char *segsum_reduction_name(segsum_reduction reduction);
SEGSUM_EXPORT const char *segsum_empty_name(segsum_empty empty);

#ifdef __cplusplus
}
#endif

#endif
