#include "reports/time_ratio.h"

#include <math.h>
#include <stdbool.h>

static const double risk_at_each_end = 0.025, least_difference = 1.02;

estimate median_of_rounds(sample *values) {
    const interval bounds = sample_median_interval(values, risk_at_each_end);
    const bool has_interval = isfinite(bounds.high);
    return (estimate){sample_median(values), has_interval ? bounds.low : NAN,
                      has_interval ? bounds.high : NAN};
}

estimate ratio_by_rounds(const double *own, const double *baseline, size_t round_count) {
    sample log_ratios = {0};
    for (size_t round = 0; round < round_count; round++)
        sample_add(&log_ratios, log(own[round] / baseline[round]));
    const estimate logs = median_of_rounds(&log_ratios);
    sample_free(&log_ratios);
    return (estimate){exp(logs.middle), exp(logs.low), exp(logs.high)};
}

rank rank_of(estimate ratio) {
    if (!(ratio.low > 0 && isfinite(ratio.high)))
        return NO_VERDICT;
    return ratio.low > least_difference ? SLOWER : ratio.high < 1 / least_difference ? FASTER : TIE;
}
