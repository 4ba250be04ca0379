/* What a kernel needs to know of a reduction, so that it is written once for all of them.
 *
 *   identity(), lift(), combine()    start a partial, make one of an element, and join two
 *   finish()                         rounds once, divides for a mean, and fills an empty segment
 *
 * Only finish() makes an output element: adding a carry to one would round a half twice.
 *
 * There are two builds for each dtype. A mean is a sum with another finish, and a min is the max of
 * flipped values. COMBINED is a macro so that it serves vectors of any size too. */

typedef struct {
    bool is_mean;
    BITS flipped_bits;
    partial if_empty;
} reduction_rule;

#ifdef TAKES_MAX

#if IS_FLOAT
/* Every comparison with a NaN is false, so one on the right is taken without being asked for. */
#define COMBINED(left, right) ((left) > (right) || (left) != (left) ? (left) : (right))
#define IDENTITY (-INFINITY)
#define MIN_FLIPS ((BITS)1 << (8 * PARTIAL_SIZE - 1))
#else
#define COMBINED(left, right) max(left, right)
#define IDENTITY LOWEST
#define MIN_FLIPS (~(BITS)0) /* the lowest integer has no negative */
#endif

/* Turns the order round for a min, and back again. */
static partial flip(const reduction_rule *rule, partial value) {
    return AS(PARTIAL)(AS(BITS)(value) ^ rule->flipped_bits);
}

static partial lift(const reduction_rule *rule, stored value) {
    return flip(rule, widen(value));
}

static stored finish(const reduction_rule *rule, partial result, long count) {
    return narrow(count == 0 ? rule->if_empty : flip(rule, result));
}

static reduction_rule rule_of(const job *work) {
    reduction_rule rule = {.flipped_bits = work->is_min ? MIN_FLIPS : 0};
    if (work->empty != EMPTY_ZERO)
        rule.if_empty = flip(&rule, work->empty == EMPTY_FINITE ? LOWEST : IDENTITY);
    return rule;
}

#else

#define COMBINED(left, right) ((left) + (right))
#define IDENTITY 0

static partial lift(const reduction_rule *rule, stored value) {
    return widen(value);
}

static stored finish(const reduction_rule *rule, partial result, long count) {
    if (!rule->is_mean)
        return narrow(result);
    return narrow(count == 0 ? rule->if_empty : result / (partial)count);
}

static reduction_rule rule_of(const job *work) {
    reduction_rule rule = {.is_mean = IS_FLOAT && work->is_mean};
#if IS_FLOAT
    if (work->empty == EMPTY_IDENTITY)
        rule.if_empty = NAN;
#endif
    return rule;
}

#endif

static partial identity(void) {
    return IDENTITY;
}

static partial combine(partial left, partial right) {
    return COMBINED(left, right);
}
