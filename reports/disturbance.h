/* Whether something else had the machine during a run of bench (docs/guides/timing.md). The console
 * and the reports both decide it here, from the intervals, so all files are judged alike. */
#ifndef REPORTS_DISTURBANCE_H
#define REPORTS_DISTURBANCE_H

#include "reports/time_ratio.h"

#include <stdbool.h>
#include <stddef.h>

/* The width of a time's interval, as a share of the time. NaN if it has none. */
double spread_of(estimate time);
bool is_too_wide(double spread);

/* Of one run's measured times. Starts all zero. */
typedef struct {
    size_t count, wide_count;
    double widest;
} disturbance;

void disturbance_add(disturbance *seen, double spread);
bool is_disturbed(disturbance seen);

/* Such as "3 of 4 times have a spread above 50%, up to 235%". */
typedef struct {
    char text[128];
} disturbance_text;
disturbance_text describe_disturbance(disturbance seen);

#endif
