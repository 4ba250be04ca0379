#include "base/statistics.h"

#include "base/list.h"

#include <math.h>

void sample_add(sample *values, double value) {
    LIST_APPEND(values->items, values->count) = value;
}

void sample_free(sample *values) {
    free(values->items);
    *values = (sample){0};
}

double sample_mean(const sample *values) {
    double sum = 0;
    for (size_t i = 0; i < values->count; i++)
        sum += values->items[i];
    return values->count ? sum / (double)values->count : NAN;
}

static int compare_values(const void *first, const void *second) {
    const double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

double sample_quantile(sample *values, double share) {
    if (values->count == 0)
        return NAN;
    qsort(values->items, values->count, sizeof *values->items, compare_values);
    const double position = share * (double)(values->count - 1);
    const double below = values->items[(size_t)floor(position)];
    return below + (position - floor(position)) * (values->items[(size_t)ceil(position)] - below);
}

/* Each value falls below the median as a fair coin falls heads. */
static double chance_of_heads(size_t heads, size_t tosses) {
    const double n = (double)tosses, k = (double)heads;
    return exp(lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1) - n * M_LN2);
}

interval sample_median_interval(sample *values, double risk) {
    const size_t count = values->count;
    size_t rank = 0;
    for (double tail = chance_of_heads(0, count); tail <= risk && 2 * rank < count;)
        tail += chance_of_heads(++rank, count);
    if (rank == 0)
        return (interval){-INFINITY, INFINITY};
    qsort(values->items, count, sizeof *values->items, compare_values);
    return (interval){values->items[rank - 1], values->items[count - rank]};
}
