/* Even a loop over all rows for each segment takes at most rows * segments * width. So an earlier
 * time, multiplied by the growth of each of the three, bounds a later one; the best bound counts.
 */
#include "conformance/pace.h"

#include "base/list.h"

#include <math.h>

/* A bound from a quick call is mostly overhead multiplied, and no reason to skip anything. */
static const double telling_seconds = 0.05;
/* Leaves room for a busy machine and for caches that are outgrown. */
static const double share_of_patience = 1.0 / 3;

void pace_note(pace *history, const plan_step *sizes, double seconds,
               const struct suite_case *crowded_case) {
    pthread_mutex_lock(&history->lock);
    LIST_APPEND(history->calls, history->count) = (timed_call){*sizes, seconds, crowded_case};
    history->longest_seconds = fmax(history->longest_seconds, seconds);
    pthread_mutex_unlock(&history->lock);
}

void pace_free(pace *history) {
    free(history->calls);
}

static double growth_of(int64_t from, int64_t to) {
    return fmax((double)to / fmax((double)from, 1), 1);
}

static double growth(const plan_step *from, const plan_step *to) {
    return growth_of(from->row_count + from->gather_count, to->row_count + to->gather_count) *
           growth_of(from->width, to->width) * growth_of(from->segment_count, to->segment_count);
}

static timed_call *find_warning(const pace *history, const plan_step *sizes, double patience) {
    timed_call *best = NULL;
    double bound = INFINITY;
    bool is_telling = false;
    for (timed_call *call = history->calls; call < history->calls + history->count; call++) {
        if (call->sizes.kernel != sizes->kernel ||
            reduction_or_sum(call->sizes.reduction) != reduction_or_sum(sizes->reduction))
            continue;
        const bool is_no_larger = growth(sizes, &call->sizes) == 1;
        if (is_no_larger && call->seconds == INFINITY)
            return call;
        const double own_bound = call->seconds * growth(&call->sizes, sizes);
        best = own_bound < bound ? call : best;
        bound = fmin(bound, own_bound);
        is_telling |= is_no_larger && call->seconds >= telling_seconds;
    }
    return is_telling && bound > share_of_patience * patience ? best : NULL;
}

timed_call *pace_find_warning(pace *history, const plan_step *sizes, double patience) {
    pthread_mutex_lock(&history->lock);
    timed_call *warning =
        history->longest_seconds >= telling_seconds ? find_warning(history, sizes, patience) : NULL;
    pthread_mutex_unlock(&history->lock);
    return warning;
}
