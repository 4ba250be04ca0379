/* Predicts from a plugin's earlier calls whether it will finish a larger one, so that a right but
 * slow plugin is spared the largest sweeps. */
#ifndef CONFORMANCE_PACE_H
#define CONFORMANCE_PACE_H

#include "core/plan.h"

#include <pthread.h>

typedef struct {
    plan_step sizes;
    double seconds; /* INFINITY: it was too slow to finish */
    /* Its case, if that ran beside others. Then it may be quicker alone. */
    const struct suite_case *crowded_case;
} timed_call;

/* Starts all zero. One thread adds to it, and any may ask it. */
typedef struct {
    timed_call *calls;
    size_t count;
    double longest_seconds;
    pthread_mutex_t lock;
} pace;

void pace_note(pace *history, const plan_step *sizes, double seconds,
               const struct suite_case *crowded_case);
void pace_free(pace *history);

/* If the call might well take longer than `patience` seconds, the earlier one that bounds it best;
 * otherwise NULL. */
timed_call *pace_find_warning(pace *history, const plan_step *sizes, double patience);

#endif
