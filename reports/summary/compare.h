/* Speed-ups of measured times over a baseline. */
#ifndef REPORTS_SUMMARY_COMPARE_H
#define REPORTS_SUMMARY_COMPARE_H

#include "reports/summary/merge.h"

/* Bytes a second, and their spread. */
typedef struct {
    double rate, low, high;
} speed;

typedef enum { SLOWER, TIE, FASTER, RANK_COUNT } rank;

speed speed_of(const entry *timed);
/* A tie if the spreads overlap. */
rank rank_against(speed own, speed baseline);

/* Geometric means over the workloads that a subject shares with the baseline. */
typedef struct {
    const subject *by;
    size_t shared, ranks[RANK_COUNT];
    speed own, baseline;
    speed own_with_transfers, baseline_with_transfers;
} standing;

typedef struct {
    const subject *baseline;
    size_t workload_count;     /* of the baseline */
    const standing *standings; /* one for each subject, the highest speed-up first */
} comparison;

/* Of that machine's subjects, the fastest among those that ran the most workloads. A NULL machine
 * is the first. Returns NULL if the machine has no times. */
const subject *choose_baseline(const timings *times, const char *machine);

/* The largest of the sizes that the most subjects ran, keeping to the baseline's if it has any. */
double compared_size(const workload *load, const subject *baseline);

comparison compare_timings(const timings *times, const subject *baseline, pool *memory);

#endif
