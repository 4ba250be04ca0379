/* Where a series stepped, and where it crept (docs/guides/history.md). */
#ifndef REPORTS_HISTORY_CHANGES_H
#define REPORTS_HISTORY_CHANGES_H

#include "reports/history/series.h"

/* From point `before` to point `after`, as the logarithm of a ratio of times. It is a step if they
 * are neighbours. A creep leaves out any steps within it. */
typedef struct {
    const series *of;
    size_t before, after;
    double amount, reach;
} history_change;

typedef struct {
    history_change *items;
    size_t count;
} change_list;

static inline bool is_step(const history_change *change) {
    return change->after == change->before + 1;
}

/* Appends the changes of more than `margin` percent. The caller frees the list's items. */
void find_changes(const series *of, double margin, change_list *found);

#endif
