/* The ways in which a problem can be made smaller or simpler. */
#ifndef CONFORMANCE_SEARCH_EDITS_H
#define CONFORMANCE_SEARCH_EDITS_H

#include "harness/problem.h"

/* From `begin` up to `end`, of whatever an edit works on: segments, places on an axis, values. */
typedef struct {
    int64_t begin, end;
    int32_t variant; /* the axis, or the simple_value */
} edit_range;

/* Simplest first. */
typedef enum { TO_ZERO, TO_ONE, TO_MINUS_ONE, TO_LAST_DIGIT, SIMPLE_VALUE_COUNT } simple_value;

/* Makes the inputs and attributes that it changes. */
typedef bool problem_edit(const sum_problem *problem, edit_range range, sum_problem *edited);

/* Writes a changed copy into `edited`, which the caller frees. False if nothing would change.
 * The copy need not be a valid call. */
bool apply_edit(problem_edit *edit, const sum_problem *problem, edit_range range,
                sum_problem *edited);

problem_edit cut_axis;       /* of the values; a bag's indices move on to the next row left */
problem_edit cut_terms;      /* a bag's indices and weights; otherwise rows */
problem_edit drop_segments;  /* with their terms */
problem_edit merge_segments; /* their terms go to segment `end` */
problem_edit simplify_values, simplify_weights;

/* These two ignore `begin` and `end`. */
problem_edit join_axes; /* an axis with the next, where that sums the same terms */
problem_edit simplify_attributes;

#endif
