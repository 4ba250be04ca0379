/* A running sum that stays accurate at any length. It starts as all zero bits. */
#ifndef SEGSUM_SDK_TOTAL_H
#define SEGSUM_SDK_TOTAL_H

#include <math.h>
#include <segsum/sdk/dtype.h>

#if defined(SEGSUM_TEMPLATE_FLOAT64)

/* Nothing wider is fast, so keep what each addition rounds away (Knuth's two-sum). */
typedef struct {
    double sum, lost;
} segsum_total;

static inline void segsum_total_add(segsum_total *total, segsum_wide value) {
    const double sum = total->sum + value;
    const double taken = sum - total->sum;
    total->lost += (total->sum - (sum - taken)) + (value - taken);
    total->sum = sum;
}

static inline segsum_wide segsum_total_value(segsum_total total) {
    /* An infinite sum leaves NaN in `lost`. */
    return isfinite(total.sum) ? total.sum + total.lost : total.sum;
}

#else

typedef struct {
#if SEGSUM_VALUE_IS_FLOAT
    double sum; /* a float would stop growing at 2^24 */
#else
    segsum_value sum;
#endif
} segsum_total;

static inline void segsum_total_add(segsum_total *total, segsum_wide value) {
    total->sum += value;
}

static inline segsum_wide segsum_total_value(segsum_total total) {
    return (segsum_wide)total.sum;
}

#endif

#endif
