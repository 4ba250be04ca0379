#include "harness/reference/judge.h"

#include "core/operators.h"
#include "harness/shared_tensor.h"

#include <math.h>
#include <sys/param.h>

/* In units of roundoff: what SEGSUM_BOUNDED promises, and what a mean's division may cost, with an
 * approximate reciprocal of a rounded count. */
enum { BOUNDED_ROUNDINGS = 256, MEAN_ROUNDINGS = 6 };

typedef struct {
    const segsum_tensor *output;
    const dtype_facts *dtype, *accumulator; /* they differ for a half that is added in float32 */
    segsum_reduction reduction;
    segsum_empty empties; /* the first decides an empty segment; several passes may have several */
    int passes;
    double cap;         /* on the error relative to the magnitude */
    double flush_error; /* for each term */
    bool is_weighted, typed;
    double any_order[BOUNDED_ROUNDINGS + 1]; /* by term count, as far as needed; expm1 is slow */
    mismatch *found;
} judging_rules;

static bool rounds_output(const judging_rules *rules) {
    return rules->accumulator != rules->dtype;
}

static double any_order_bound(const judging_rules *rules, int64_t term_count) {
    return expm1((double)(term_count - 1) * log1p(rules->accumulator->roundoff));
}

static double relative_bound(judging_rules *rules, int64_t term_count) {
    if (term_count > BOUNDED_ROUNDINGS) {
        const double bound = any_order_bound(rules, term_count);
        return MIN(bound, rules->cap);
    }
    if (rules->any_order[term_count] == 0)
        rules->any_order[term_count] = any_order_bound(rules, term_count);
    return rules->any_order[term_count];
}

/* The error of the sum in the accumulator, before any division or last rounding. */
static long double error_of_sum(judging_rules *rules, const reference_sum *expected) {
    const long double terms = expected->term_count, magnitude = expected->magnitude;
    /* A pass of a mean hands quotients to the next, and their sum is not exact. */
    const bool passes_divide = rules->passes > 1 && rules->reduction == SEGSUM_MEAN;
    const bool adds_exactly =
        (expected->exact && !passes_divide) || (rounds_output(rules) && expected->exact_in_float32);
    long double relative = adds_exactly ? 0 : relative_bound(rules, expected->term_count);
    long double absolute = expected->own_error;
    /* No sum of whole numbers is subnormal. */
    if (rules->flush_error > 0)
        absolute += expected->flushable + (expected->is_whole ? 0 : rules->flush_error * terms);
    if (rules->is_weighted && !adds_exactly) {
        relative += rules->accumulator->roundoff * (1 + relative);
        absolute += dtype_smallest(rules->accumulator) * terms;
    }
    return absolute + (magnitude > 0 ? relative * magnitude : 0);
}

static long double error_of_mean(const judging_rules *rules, const reference_sum *expected,
                                 long double sum_error) {
    const long double roundings = rules->passes * MEAN_ROUNDINGS * rules->accumulator->roundoff;
    const double underflow =
        rules->passes * (dtype_smallest(rules->accumulator) + rules->flush_error);
    return (sum_error + roundings * expected->magnitude) / expected->term_count + underflow;
}

/* Half the distance from a finite number of the dtype to its neighbour on the side of `target`. */
static double half_gap(const dtype_facts *dtype, double number, long double target) {
    int exponent;
    const double fraction = frexp(fmax(fabs(number), dtype->smallest_normal), &exponent);
    const bool gap_halves = fraction == 0.5 && fabs(number) > dtype->smallest_normal &&
                            (target < number) == (number > 0);
    return ldexp(dtype->roundoff, exponent - 1 - gap_halves);
}

/* Whether, in some order, the terms of one sign (1 or -1) can add up to an infinity. */
static bool can_overflow(const judging_rules *rules, const reference_sum *expected,
                         long double sum_error, int sign) {
    const double largest = rules->accumulator->largest;
    const long double share = (expected->magnitude + sign * expected->sum) / 2;
    return share > 0 && share + sum_error * (share / expected->magnitude) > largest;
}

static bool rounds_to_infinity(const judging_rules *rules, const mismatch *result, int sign) {
    const double largest = rules->dtype->largest;
    return rounds_output(rules) && sign * result->expected.sum + result->allowed >=
                                       largest + half_gap(rules->dtype, largest, INFINITY);
}

static bool judge_sum(judging_rules *rules, const reference_sum *sum, double actual,
                      mismatch *result) {
    const long double sum_error = error_of_sum(rules, sum);
    const int64_t divisor = rules->reduction == SEGSUM_MEAN ? sum->term_count : 1;
    result->expected.sum /= divisor;
    result->allowed =
        rules->reduction == SEGSUM_MEAN ? error_of_mean(rules, sum, sum_error) : sum_error;
    const double special = sum->special;
    if (isfinite(actual)) {
        if (rules->typed)
            result->allowed += rules->dtype->roundoff *
                               ((1 + rules->is_weighted) * sum->magnitude / divisor + fabs(actual));
        if (rounds_output(rules))
            result->allowed += half_gap(rules->dtype, actual, result->expected.sum);
        return special == 0 && fabsl(actual - result->expected.sum) <= result->allowed;
    }
    if (isnan(special))
        return isnan(actual);
    const bool reaches_plus = special > 0 || can_overflow(rules, sum, sum_error, 1);
    const bool reaches_minus = special < 0 || can_overflow(rules, sum, sum_error, -1);
    if (isnan(actual)) /* An infinity times a subnormal that is flushed is NaN too. */
        return (reaches_plus && reaches_minus) || (rules->flush_error > 0 && isinf(sum->flushable));
    /* An infinite term can become NaN, but never the other infinity. */
    if (actual > 0)
        return special >= 0 && (reaches_plus || rounds_to_infinity(rules, result, 1));
    return special <= 0 && (reaches_minus || rounds_to_infinity(rules, result, -1));
}

/* The sign of the side that every element beats: -1 for a max. */
static int losing_side(const judging_rules *rules) {
    return rules->reduction == SEGSUM_MAX ? -1 : 1;
}

static reference_sum value_if_empty(const judging_rules *rules) {
    const segsum_empty empty = rules->empties & -rules->empties;
    reference_sum value = {.exact = true};
    if (rules->reduction == SEGSUM_MEAN && empty == SEGSUM_EMPTY_IDENTITY)
        value.special = NAN;
    if (!is_extreme(rules->reduction) || empty == SEGSUM_EMPTY_ZERO)
        return value;
    const int64_t highest = rules->dtype->largest_integer;
    value.integer = rules->reduction == SEGSUM_MAX ? -highest - 1 : highest;
    if (empty == SEGSUM_EMPTY_IDENTITY)
        value.special = losing_side(rules) * (double)INFINITY;
    else
        value.sum = losing_side(rules) * rules->dtype->largest;
    return value;
}

/* For an extreme or an empty segment. */
static bool is_exactly(const judging_rules *rules, const reference_sum *expected, double actual) {
    const double wanted = expected->special != 0 ? expected->special : (double)expected->sum;
    if (actual == wanted || (isnan(actual) && isnan(wanted)))
        return true;
    if (expected->term_count == 0)
        return false;
    /* A kernel that starts from the finite extreme keeps it against infinities. */
    if ((rules->empties & SEGSUM_EMPTY_FINITE) && wanted == losing_side(rules) * (double)INFINITY)
        return actual == losing_side(rules) * rules->dtype->largest;
    const double normal = rules->dtype->smallest_normal;
    return rules->flush_error > 0 && fabs(wanted) < normal && fabs(actual) < normal;
}

static bool is_right(judging_rules *rules, const reference_sum *reference, mismatch *result) {
    if (!rules->dtype->is_float)
        return integer_at(rules->output, result->element) == result->expected.integer;
    const double actual = real_at(rules->output, result->element);
    if (reference->term_count == 0 || is_extreme(rules->reduction))
        return is_exactly(rules, &result->expected, actual);
    return judge_sum(rules, reference, actual, result);
}

static bool judge_element(void *context, int64_t element, const reference_sum *reference) {
    judging_rules *rules = context;
    mismatch *found = rules->found;
    mismatch result = {found->count + 1, element,
                       reference->term_count ? *reference : value_if_empty(rules)};
    if (is_right(rules, reference, &result))
        return true;
    if (found->count++ == 0 || element < found->element)
        *found = result;
    return false;
}

static bool judge(const segsum_request *request, const segsum_tensor *output,
                  const segsum_claim *terms, bool typed, mismatch *found) {
    *found = (mismatch){0};
    if (tensor_count(output) == 0)
        return true;
    const segment_map map = map_segments(request, output);
    const bool widens = dtype_is_half(output->dtype) && !(terms->flags & SEGSUM_NARROW_ACCUMULATOR);
    judging_rules rules = {.output = output,
                           .dtype = dtype_of(output->dtype),
                           .accumulator = dtype_of(widens ? SEGSUM_FLOAT32 : output->dtype),
                           .reduction = reduction_or_sum(request->reduction),
                           .empties = empty_conventions(&map, terms),
                           .passes = count_passes(&map),
                           .cap = INFINITY,
                           .is_weighted = map.weights,
                           .typed = typed,
                           .found = found};
    if (terms->accuracy >= SEGSUM_BOUNDED)
        rules.cap = BOUNDED_ROUNDINGS * rules.accumulator->roundoff * rules.passes;
    if (terms->flags & SEGSUM_FLUSHES_SUBNORMALS)
        rules.flush_error = 2 * rules.dtype->smallest_normal;
    if (is_extreme(rules.reduction))
        visit_differing_extremes(request, output, judge_element, &rules);
    else
        visit_differing_sums(request, output, judge_element, &rules);
    return found->count == 0;
}

bool judge_output(const segsum_request *request, const segsum_tensor *output,
                  const segsum_claim *terms, mismatch *found) {
    return judge(request, output, terms, false, found);
}

bool judge_typed_output(const segsum_request *request, const segsum_tensor *output,
                        mismatch *found) {
    return judge(request, output, &(segsum_claim){.accuracy = SEGSUM_BOUNDED}, true, found);
}
