/* What a kernel needs to know of a dtype and a reduction, so that it is written once for all.
 *
 *   stored, partial    the type in memory; the type in registers, carries and private tables
 *   identity(), lift(), combine()    start a partial, make one of an element, and join two
 *   finish()           rounds once, divides for a mean, and gives an empty segment its value
 *
 * Only finish() makes an output element: adding a carry to one would round a half twice.
 *
 * There are two builds for each dtype (ALL_BUILDS in segsum_add_plugin()). A mean is a sum with
 * another finish, and a min is the max of flipped values. The call's `rule` says which. */
#ifndef SEGSUM_SDK_REDUCTION_H
#define SEGSUM_SDK_REDUCTION_H

#include <float.h>
#include <segsum/plugin.h>
#include <segsum/sdk/total.h>
#include <stdbool.h>

typedef segsum_value stored;

#if !defined(SEGSUM_TEMPLATE_MAX) || SEGSUM_VALUE_IS_FLOAT
typedef segsum_wide partial;
#elif SEGSUM_VALUE_SIZE == 4
typedef int32_t partial;
#else
typedef int64_t partial;
#endif

/* The lowest finite number of the dtype. */
#if defined(SEGSUM_TEMPLATE_INT32)
#define SEGSUM_LOWEST INT32_MIN
#elif defined(SEGSUM_TEMPLATE_INT64)
#define SEGSUM_LOWEST INT64_MIN
#elif defined(SEGSUM_TEMPLATE_FLOAT32)
#define SEGSUM_LOWEST (-FLT_MAX)
#elif defined(SEGSUM_TEMPLATE_FLOAT64)
#define SEGSUM_LOWEST (-DBL_MAX)
#elif defined(SEGSUM_TEMPLATE_FLOAT16)
#define SEGSUM_LOWEST (-0x1.ffcp15F)
#elif defined(SEGSUM_TEMPLATE_BFLOAT16)
#define SEGSUM_LOWEST (-0x1.fep127F)
#endif

typedef struct {
    bool is_mean, is_min;
    stored if_empty;
} reduction_rule;

#ifdef SEGSUM_TEMPLATE_MAX

static inline partial identity(void) {
#if SEGSUM_VALUE_IS_FLOAT
    return -INFINITY;
#else
    return SEGSUM_LOWEST;
#endif
}

/* Turns the order round for a min, and back again. The lowest integer has no negative. */
static inline partial flip(reduction_rule rule, partial value) {
#if SEGSUM_VALUE_IS_FLOAT
    return rule.is_min ? -value : value;
#else
    return rule.is_min ? ~value : value;
#endif
}

static inline partial lift(reduction_rule rule, stored value) {
    return flip(rule, (partial)SEGSUM_WIDEN(value));
}

/* Every comparison with a NaN is false, so one on the right is taken and one on the left is not. */
static inline partial combine(partial left, partial right) {
#if SEGSUM_VALUE_IS_FLOAT
    if (isnan(left))
        return left;
#endif
    return left > right ? left : right;
}

static inline stored finish(reduction_rule rule, partial result, int64_t count) {
    return count == 0 ? rule.if_empty : SEGSUM_NARROW((segsum_wide)flip(rule, result));
}

static inline reduction_rule rule_of(const segsum_call *call) {
    reduction_rule rule = {.is_min = call->reduction == SEGSUM_MIN};
    if (call->empty != SEGSUM_EMPTY_ZERO)
        rule.if_empty =
            finish(rule, call->empty == SEGSUM_EMPTY_FINITE ? SEGSUM_LOWEST : identity(), 1);
    return rule;
}

/* A max is exact at any length, so its running total is only a partial. */
typedef partial running_total;

static inline running_total total_start(void) {
    return identity();
}

static inline void total_add(running_total *total, partial value) {
    *total = combine(*total, value);
}

static inline partial total_result(running_total total) {
    return total;
}

#else

static inline partial identity(void) {
    return 0;
}

static inline partial lift(reduction_rule rule, stored value) {
    (void)rule;
    return SEGSUM_WIDEN(value);
}

static inline partial combine(partial left, partial right) {
    return left + right;
}

static inline stored finish(reduction_rule rule, partial result, int64_t count) {
    if (!SEGSUM_VALUE_IS_FLOAT || !rule.is_mean)
        return SEGSUM_NARROW(result);
    return count == 0 ? rule.if_empty : SEGSUM_NARROW(result / (partial)count);
}

static inline reduction_rule rule_of(const segsum_call *call) {
    reduction_rule rule = {.is_mean = call->reduction == SEGSUM_MEAN};
#if SEGSUM_VALUE_IS_FLOAT
    if (rule.is_mean && call->empty == SEGSUM_EMPTY_IDENTITY)
        rule.if_empty = SEGSUM_NARROW(NAN);
#endif
    return rule;
}

/* Combines any number of partials with an error that does not grow with their number. */
typedef segsum_total running_total;

static inline running_total total_start(void) {
    const running_total total = {0};
    return total;
}

static inline void total_add(running_total *total, partial value) {
    segsum_total_add(total, value);
}

static inline partial total_result(running_total total) {
    return segsum_total_value(total);
}

#endif

#endif
