/* How long a workload's next pair is. A pair of any length is as likely to fall on either side of
 * the true ratio, so this changes only how soon the workload is decided. */
#ifndef BENCH_GATE_PAIR_LENGTH_H
#define BENCH_GATE_PAIR_LENGTH_H

#include "bench/gate/comparison.h"

typedef struct {
    size_t workload_count; /* that are still open */
    double start_seconds;  /* that a round's workers take to start and end */
} round_load;

round_terms pair_terms(const comparison *own, round_load load);

#endif
