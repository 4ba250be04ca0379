/* One workload's times over revisions. Times are natural logarithms here, so that ratios add. */
#ifndef REPORTS_HISTORY_SERIES_H
#define REPORTS_HISTORY_SERIES_H

#include "reports/history/revisions.h"

enum { NO_POINT = -1 };

/* A gate measures a point against an earlier one, so the points of gates form trees, and usually a
 * chain. A bench file measures each against the clock, so its points have no parent. */
typedef struct {
    const revision *at;
    const result_row *row; /* NULL where a chain starts */
    double level;          /* from the series' first point */
    /* An interval's reach is half its width. Independent ones add as their squares. This is the sum
     * for all the measurements that `level` rests on. */
    double reach_squared;
    ptrdiff_t parent;
    size_t
        piece; /* points of different pieces cannot be compared: a gate is missing between them */
} history_point;

typedef struct {
    const result_row *sample;
    const char *subject; /* the implementation, and all that must stay the same for it */
    history_point *points;
    size_t count;
} series;

typedef struct {
    series *items; /* by subject, workload and size */
    size_t count;
} series_list;

series_list series_gather(const result_set *results, const revision_list *revisions, pool *memory);

/* Whether its row came without an interval, so that no change can rest on it. */
bool point_is_unbounded(const history_point *point);

#endif
