/* How two times that were taken in the same rounds compare (docs/guides/timing.md). */
#ifndef REPORTS_TIME_RATIO_H
#define REPORTS_TIME_RATIO_H

#include "base/statistics.h"

/* A time, or one time over another, with its interval. The ends are NaN if there is no interval. */
typedef struct {
    double middle, low, high;
} estimate;

typedef enum { SLOWER, TIE, FASTER, NO_VERDICT, RANK_COUNT } rank;

/* The median of values from independent rounds, with its 95% interval if there are six or more.
 * Sorts them. */
estimate median_of_rounds(sample *values);

/* The rounds are in the order in which they were taken. */
estimate ratio_by_rounds(const double *own, const double *baseline, size_t round_count);

/* A tie unless the whole interval is more than 2% from 1: where code and data happen to lie in
 * memory moves a time by that much. */
rank rank_of(estimate ratio);

#endif
