#include "reports/history/changes.h"

#include "base/list.h"

#include <math.h>

typedef struct {
    const series *of;
    double least_amount;
    /* For each point, the sums over the steps up to it. */
    double *stepped, *stepped_reach_squared;
    ptrdiff_t *ancestors; /* room for one for each point */
    change_list *found;
} search;

/* A parent comes before its children. */
static ptrdiff_t common_ancestor(const history_point *points, ptrdiff_t first, ptrdiff_t second) {
    while (first != second) {
        if (first > second)
            first = points[first].parent;
        else
            second = points[second].parent;
    }
    return first;
}

/* The gates that both points rest on drop out of their difference. Two bench results share nothing,
 * and their intervals are less sure than a gate's, so those are added in full. */
static double reach_squared_between(const history_point *first, const history_point *second,
                                    const history_point *ancestor) {
    const double sum = first->reach_squared + second->reach_squared;
    return ancestor ? sum - 2 * ancestor->reach_squared
                    : sum + 2 * sqrt(first->reach_squared * second->reach_squared);
}

static history_change measure(const search *in, size_t before, size_t after, ptrdiff_t ancestor) {
    const history_point *points = in->of->points;
    const double reach_squared =
        reach_squared_between(&points[before], &points[after],
                              ancestor == NO_POINT ? NULL : &points[ancestor]) +
        in->stepped_reach_squared[after] - in->stepped_reach_squared[before];
    const double stepped = in->stepped[after] - in->stepped[before];
    return (history_change){in->of, before, after,
                            points[after].level - points[before].level - stepped,
                            sqrt(fmax(reach_squared, 0))};
}

/* A history has thousands of spans, so an interval that merely misses "no change" proves little,
 * and the less the longer it is. The constants were chosen on the simulations in
 * docs/measurements.md. */
static bool is_worth_naming(const search *in, const history_change *change) {
    const double least_clearance = in->least_amount / 5, widening_power = 0.125;
    const double amount = fabs(change->amount), length = (double)(change->after - change->before);
    const history_point *points = in->of->points;
    return points[change->before].piece == points[change->after].piece &&
           amount > in->least_amount && amount > change->reach + least_clearance &&
           amount > change->reach * pow(length, widening_power);
}

static void find_steps(search *in) {
    for (size_t after = 1; after < in->of->count; after++) {
        in->stepped[after] = in->stepped[after - 1];
        in->stepped_reach_squared[after] = in->stepped_reach_squared[after - 1];
        const ptrdiff_t ancestor =
            common_ancestor(in->of->points, (ptrdiff_t)after - 1, (ptrdiff_t)after);
        const history_change step = measure(in, after - 1, after, ancestor);
        if (!is_worth_naming(in, &step))
            continue;
        LIST_APPEND(in->found->items, in->found->count) = step;
        in->stepped[after] += step.amount;
        in->stepped_reach_squared[after] += step.reach * step.reach;
    }
}

/* Noise grows as the root of a span's length, and a steady creep as the length itself. So this is
 * largest for the span that holds all of a creep and nothing else. */
static double clarity(const history_change *span) {
    return fabs(span->amount) / sqrt((double)(span->after - span->before));
}

/* Names the clearest creep between two points, and then looks on either side of it. */
static void find_creeps(search *in, size_t first, size_t last) {
    const history_point *points = in->of->points;
    history_change best = {0};
    for (size_t before = first; before + 2 <= last; before++) {
        const ptrdiff_t start = in->ancestors[before] = (ptrdiff_t)before;
        for (size_t after = before + 1; after <= last; after++) {
            const ptrdiff_t parent = points[after].parent;
            in->ancestors[after] =
                parent >= start ? in->ancestors[parent] : common_ancestor(points, start, parent);
            const history_change span = measure(in, before, after, in->ancestors[after]);
            if (!is_step(&span) && is_worth_naming(in, &span) &&
                (!best.of || clarity(&span) > clarity(&best)))
                best = span;
        }
    }
    if (!best.of)
        return;
    LIST_APPEND(in->found->items, in->found->count) = best;
    find_creeps(in, first, best.before);
    find_creeps(in, best.after, last);
}

void find_changes(const series *of, double margin, change_list *found) {
    pool memory = {0};
    search in = {of,
                 log1p(margin / 100),
                 pool_array(&memory, of->count, sizeof(double)),
                 pool_array(&memory, of->count, sizeof(double)),
                 pool_array(&memory, of->count, sizeof(ptrdiff_t)),
                 found};
    find_steps(&in);
    find_creeps(&in, 0, of->count - 1);
    pool_free(&memory);
}
