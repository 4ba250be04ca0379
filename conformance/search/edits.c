#include "conformance/search/edits.h"

#include "conformance/search/outline.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

static const segsum_tensor *input_of(const sum_problem *problem, input_role role) {
    return &problem->inputs[role].view;
}

static void copy_input(const sum_problem *problem, input_role role, sum_problem *edited) {
    shared_tensor_copy(&edited->inputs[role], input_of(problem, role));
}

bool apply_edit(problem_edit *edit, const sum_problem *problem, edit_range range,
                sum_problem *edited) {
    *edited = (sum_problem){problem->op, problem->attrs, .max_bytes = problem->max_bytes};
    if (!edit(problem, range, edited))
        return false;
    for (input_role role = 0; role < INPUT_COUNT; role++)
        if (!input_of(edited, role)->dtype)
            copy_input(problem, role, edited);
    return true;
}

static void create_shorter(shared_tensor *made, segsum_tensor model, int32_t axis, int64_t by) {
    model.data = NULL;
    model.shape[axis] -= by;
    shared_tensor_copy(made, &model);
}

static void copy_without(shared_tensor *copy, const segsum_tensor *tensor, int32_t axis,
                         int64_t begin, int64_t end) {
    create_shorter(copy, *tensor, axis, end - begin);
    const int64_t slice_bytes = shape_product(tensor->shape + axis + 1, tensor->rank - axis - 1) *
                                (int64_t)dtype_size(tensor->dtype);
    const char *from = tensor->data;
    for (char *to = copy->view.data, *stop = to + copy->bytes; to < stop;) {
        to = mempcpy(to, from, (size_t)(begin * slice_bytes));
        to = mempcpy(to, from + end * slice_bytes,
                     (size_t)((tensor->shape[axis] - end) * slice_bytes));
        from += tensor->shape[axis] * slice_bytes;
    }
}

static void cut_input(const sum_problem *problem, input_role role, int64_t begin, int64_t end,
                      sum_problem *edited) {
    if (input_of(problem, role)->dtype)
        copy_without(&edited->inputs[role], input_of(problem, role), 0, begin, end);
}

/* Renumbers the indices once the numbers from `begin` up to `end` are gone. It goes by their low 32
 * bits, so that one which is wrong only above those stays so. */
static void close_up(const segsum_tensor *indices, int64_t begin, int64_t end) {
    for (int64_t i = 0; i < indices->shape[0]; i++) {
        const int64_t index = integer_at(indices, i);
        set_integer(indices, i, index - (MIN(MAX((int32_t)index, begin), end) - begin));
    }
}

static void renumber(const sum_problem *problem, input_role role, edit_range gone,
                     sum_problem *edited) {
    copy_input(problem, role, edited);
    close_up(input_of(edited, role), gone.begin, gone.end);
}

/* segment_sum allows no gap where rows were cut out before `row`. */
static void close_gap(const segsum_tensor *ids, int64_t row) {
    if (row == 0 || row >= ids->shape[0])
        return;
    const int64_t before = integer_at(ids, row - 1), after = integer_at(ids, row);
    if (before >= 0 && after > before && after <= INT32_MAX)
        close_up(ids, before + 1, after);
}

/* Leaves the splits or ids to the caller. */
static void remove_terms(const sum_problem *problem, int64_t begin, int64_t end,
                         sum_problem *edited) {
    if (!takes_gather(problem->op))
        cut_input(problem, INPUT_VALUES, begin, end, edited);
    cut_input(problem, INPUT_GATHER, begin, end, edited);
    cut_input(problem, INPUT_WEIGHTS, begin, end, edited);
}

bool cut_terms(const sum_problem *problem, edit_range range, sum_problem *edited) {
    remove_terms(problem, range.begin, range.end, edited);
    if (takes_splits(problem->op))
        renumber(problem, INPUT_INDICES, range, edited);
    else
        cut_input(problem, INPUT_INDICES, range.begin, range.end, edited);
    if (forbids_gaps(problem->op))
        close_gap(input_of(edited, INPUT_INDICES), range.begin);
    return true;
}

bool cut_axis(const sum_problem *problem, edit_range range, sum_problem *edited) {
    if (range.variant == 0 && !takes_gather(problem->op))
        return cut_terms(problem, range, edited);
    copy_without(&edited->inputs[INPUT_VALUES], input_of(problem, INPUT_VALUES), range.variant,
                 range.begin, range.end);
    if (range.variant == 0)
        renumber(problem, INPUT_GATHER, range, edited);
    return true;
}

static void renumber_ids(edit_range range, sum_problem *edited) {
    close_up(input_of(edited, INPUT_INDICES), range.begin, range.end);
    if (edited->attrs.has_num_segments)
        edited->attrs.num_segments -= range.end - range.begin;
}

static bool drop_by_splits(const sum_problem *problem, edit_range range, sum_problem *edited) {
    const segsum_tensor *splits = input_of(problem, INPUT_INDICES);
    const int64_t first = integer_at(splits, range.begin), stop = integer_at(splits, range.end);
    if (first < 0 || first > stop || stop > term_count_of(problem))
        return false;
    remove_terms(problem, first, stop, edited);
    cut_input(problem, INPUT_INDICES, range.begin, range.end, edited);
    close_up(input_of(edited, INPUT_INDICES), first, stop);
    return true;
}

static bool is_within(edit_range range, int64_t id) {
    return id >= range.begin && id < range.end;
}

static bool drop_by_ids(const sum_problem *problem, edit_range range, sum_problem *edited) {
    const segsum_tensor *values = input_of(problem, INPUT_VALUES);
    const segsum_tensor *ids = input_of(problem, INPUT_INDICES);
    const int64_t row_count = values->shape[0];
    int64_t dropped = 0;
    for (int64_t row = 0; row < row_count; row++)
        dropped += is_within(range, integer_at(ids, row));
    create_shorter(&edited->inputs[INPUT_VALUES], *values, 0, dropped);
    create_shorter(&edited->inputs[INPUT_INDICES], *ids, 0, dropped);

    const size_t row_bytes = problem->inputs[INPUT_VALUES].bytes / (size_t)MAX(row_count, 1);
    char *kept_values = input_of(edited, INPUT_VALUES)->data;
    for (int64_t row = 0, kept = 0; row < row_count; row++)
        if (!is_within(range, integer_at(ids, row))) {
            kept_values = mempcpy(kept_values, (char *)values->data + row * row_bytes, row_bytes);
            set_integer(input_of(edited, INPUT_INDICES), kept++, integer_at(ids, row));
        }
    renumber_ids(range, edited);
    return true;
}

bool drop_segments(const sum_problem *problem, edit_range range, sum_problem *edited) {
    return (takes_splits(problem->op) ? drop_by_splits : drop_by_ids)(problem, range, edited);
}

bool merge_segments(const sum_problem *problem, edit_range range, sum_problem *edited) {
    if (takes_splits(problem->op)) {
        cut_input(problem, INPUT_INDICES, range.begin + 1, range.end + 1, edited);
    } else {
        copy_input(problem, INPUT_INDICES, edited);
        renumber_ids(range, edited);
    }
    return true;
}

/* A value only ever becomes simpler, or shrinking would never end. */
static bool can_become(double value, simple_value target) {
    if (target == TO_LAST_DIGIT)
        return fabs(value) < 0x1p63 && (fabs(value) > 9 || value != (int)value);
    return value != 0 && (target == TO_ZERO || value != 1) && (target <= TO_ONE || value != -1);
}

static bool simplify_input(const sum_problem *problem, input_role role, edit_range range,
                           sum_problem *edited) {
    static const int64_t constants[] = {[TO_ZERO] = 0, [TO_ONE] = 1, [TO_MINUS_ONE] = -1};
    const simple_value target = (simple_value)range.variant;
    bool changed = false;
    for (int64_t i = range.begin; i < range.end; i++) {
        const double value = number_at(input_of(problem, role), i);
        if (!can_become(value, target))
            continue;
        if (!changed)
            copy_input(problem, role, edited);
        changed = true;
        set_integer(input_of(edited, role), i,
                    target == TO_LAST_DIGIT ? (int64_t)value % 10 : constants[target]);
    }
    return changed;
}

bool simplify_values(const sum_problem *problem, edit_range range, sum_problem *edited) {
    return simplify_input(problem, INPUT_VALUES, range, edited);
}

bool simplify_weights(const sum_problem *problem, edit_range range, sum_problem *edited) {
    return simplify_input(problem, INPUT_WEIGHTS, range, edited);
}

static uint32_t reduced_axes(const sum_problem *problem) {
    const segsum_request request = problem_request(problem);
    return takes_axes(problem->op) ? request_reduced_axes(&request) : 1;
}

static void list_dims(uint32_t axes, attributes *attrs) {
    *attrs = (attributes){.has_dim = true, .reduction = attrs->reduction, .empty = attrs->empty};
    for (int64_t axis = 0; axis < SEGSUM_MAX_RANK; axis++)
        if (axes >> axis & 1)
            attrs->dim[attrs->dim_count++] = axis;
}

bool join_axes(const sum_problem *problem, edit_range range, sum_problem *edited) {
    const int32_t axis = range.variant;
    segsum_tensor joined = problem->inputs[INPUT_VALUES].view;
    if (axis + 1 >= joined.rank)
        return false;
    /* The joined axis is summed over or kept as the first was, or as the second if the first has
     * one element and no indices. */
    const uint32_t axes = reduced_axes(problem), before = (1U << axis) - 1;
    const bool alike = (axes >> axis & 1) == (axes >> (axis + 1) & 1);
    const bool follows_first = alike || joined.shape[axis + 1] == 1;
    if (!follows_first && (joined.shape[axis] != 1 || !takes_axes(problem->op)))
        return false;
    if (takes_axes(problem->op)) {
        const uint32_t unmoved = follows_first ? before << 1 | 1 : before;
        list_dims((axes & unmoved) | (axes >> 1 & ~unmoved), &edited->attrs);
        if (edited->attrs.dim_count == 0) /* which would mean every axis */
            return false;
    }
    joined.shape[axis] *= joined.shape[axis + 1];
    joined.rank--;
    for (int32_t later = axis + 1; later < joined.rank; later++)
        joined.shape[later] = joined.shape[later + 1];
    shared_tensor_copy(&edited->inputs[INPUT_VALUES], &joined);
    return true;
}

bool simplify_attributes(const sum_problem *problem, edit_range range, sum_problem *edited) {
    (void)range;
    const attributes *attrs = &problem->attrs;
    if (operator_of(problem->op)->num_segments == OPTIONAL && attrs->has_num_segments) {
        edited->attrs.has_num_segments = false;
        edited->attrs.num_segments = 0;
        return true;
    }
    if (!takes_axes(problem->op))
        return false;
    list_dims(reduced_axes(problem), &edited->attrs);
    const bool is_plain =
        !attrs->keep_dim && !attrs->reduce_all && attrs->dim_count == edited->attrs.dim_count &&
        !memcmp(attrs->dim, edited->attrs.dim, attrs->dim_count * sizeof(int64_t));
    return !is_plain;
}
