#ifndef BASE_STATISTICS_H
#define BASE_STATISTICS_H

#include <stddef.h>

/* Starts all zero. */
typedef struct {
    double *items;
    size_t count;
} sample;

void sample_add(sample *values, double value);
void sample_free(sample *values);

/* NaN if there are none. */
double sample_mean(const sample *values);

/* Each of these sorts the sample. */

/* Interpolates between neighbours; NaN if there are none. */
double sample_quantile(sample *values, double share);

static inline double sample_median(sample *values) {
    return sample_quantile(values, 0.5);
}

typedef struct {
    double low, high;
} interval;

/* The narrowest pair of order statistics that the true median lies below, or above, with a chance
 * of at most `risk` each. It assumes only that the values are independent. Infinite if there are
 * too few. */
interval sample_median_interval(sample *values, double risk);

#endif
