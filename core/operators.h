/* What there is to know about each operator. */
#ifndef CORE_OPERATORS_H
#define CORE_OPERATORS_H

#include <segsum/segsum.h>

#define OPERATOR_NAMES                                                                             \
    "reduce_subarrays_sum, ragged_sum, segment_sum, sorted_segment_sum, unsorted_segment_sum, "    \
    "reduce_sum, ragged_reduce, sorted_segment_reduce, unsorted_segment_reduce, axis_reduce, "     \
    "embedding_bag"
#define REDUCTION_NAMES "sum, mean, max, min"
#define EMPTY_NAMES "identity, finite, zero"

enum { KERNEL_COUNT = 6, ALL_KERNELS = (1 << KERNEL_COUNT) - 1 };
enum { REDUCTION_COUNT = 4, ALL_REDUCTIONS = (1 << REDUCTION_COUNT) - 1 };
enum { EMPTY_COUNT = 3, ALL_EMPTIES = (1 << EMPTY_COUNT) - 1 };

typedef enum { INPUT_VALUES, INPUT_INDICES, INPUT_GATHER, INPUT_WEIGHTS, INPUT_COUNT } input_role;

static inline bool holds_indices(input_role role) {
    return role == INPUT_INDICES || role == INPUT_GATHER;
}

static inline bool is_optional(input_role role) {
    return role == INPUT_WEIGHTS;
}

typedef enum { NOT_TAKEN, OPTIONAL, REQUIRED } argument_use;

typedef struct {
    const char *name;
    const char *inputs[INPUT_COUNT]; /* their names; NULL for one that it does not take */
    segsum_kernel kernel;            /* that it is lowered to */
    argument_use num_segments;
    segsum_reduction reductions;       /* 0: it only sums, and takes only int64 indices */
    bool ignores_indices_without_rows; /* as Open3D does, which gives an empty output then */
    bool needs_rows;
} operator_facts;

/* The operator that takes a reduction and int32 indices, and whose sum is the whole of `op`. 0 if
 * there is none, as where `op` keeps another library's own rules. */
segsum_operator operator_generalised(segsum_operator op);

bool operator_exists(segsum_operator op);
/* Takes one that exists. */
const operator_facts *operator_of(segsum_operator op);
/* 0 for a name that is no operator's. */
segsum_operator operator_named(const char *name);

static inline const char *input_name(segsum_operator op, input_role role) {
    return operator_of(op)->inputs[role];
}

static inline bool kernel_has_splits(segsum_kernel kernel) {
    return kernel & (SEGSUM_RAGGED | SEGSUM_BAG);
}

static inline bool takes_splits(segsum_operator op) {
    return kernel_has_splits(operator_of(op)->kernel);
}

static inline bool takes_gather(segsum_operator op) {
    return operator_of(op)->kernel == SEGSUM_BAG;
}

static inline bool takes_reduction(segsum_operator op) {
    return operator_of(op)->reductions;
}

static inline bool takes_empty(segsum_operator op) {
    return takes_reduction(op) && !takes_gather(op);
}

static inline bool takes_axes(segsum_operator op) {
    return operator_of(op)->kernel == SEGSUM_AXIS;
}

static inline bool takes_unsorted_ids(segsum_operator op) {
    return operator_of(op)->kernel == SEGSUM_UNSORTED;
}

static inline bool forbids_gaps(segsum_operator op) {
    return operator_of(op)->kernel == SEGSUM_SORTED_NO_GAPS;
}

/* Wherever a reduction is stored, 0 means a sum. */
static inline segsum_reduction reduction_or_sum(segsum_reduction reduction) {
    return reduction ? reduction : SEGSUM_SUM;
}

static inline bool is_extreme(segsum_reduction reduction) {
    return reduction & (SEGSUM_MAX | SEGSUM_MIN);
}

/* Whether an empty segment's value depends on the convention. Otherwise it is 0. */
static inline bool empty_matters(segsum_kernel kernel, segsum_reduction reduction) {
    return kernel != SEGSUM_BAG && reduction_or_sum(reduction) != SEGSUM_SUM;
}

/* Whether any call of an operator is lowered to this. */
bool call_exists(segsum_kernel kernel, segsum_dtype dtype, segsum_reduction reduction);

#endif
