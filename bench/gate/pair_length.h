/* How long a workload's next pair is. A pair of any length is as likely to fall on either side of
 * the true ratio, so this changes only how soon the workload is decided. */
#ifndef BENCH_GATE_PAIR_LENGTH_H
#define BENCH_GATE_PAIR_LENGTH_H

#include "bench/gate/comparison.h"

typedef struct {
    double usual_seconds; /* the sum of pair_usual_seconds() over the open workloads */
    double start_seconds; /* that a round's workers take to start and end */
} round_load;

/* Of the calls of an ordinary pair, as far as their times are known. */
double pair_usual_seconds(const comparison *own);
round_terms pair_terms(const comparison *own, round_load load);

#endif
