/* In a round, one fresh worker of each implementation visits every workload. So a workload's rounds
 * are spread over the whole run, and an implementation that is slow to start starts seldom. */
#ifndef BENCH_ROUNDS_H
#define BENCH_ROUNDS_H

#include "bench/saved_inputs.h"
#include "bench/timed_workload.h"

typedef struct {
    timed_workload *workloads; /* one for each workload */
    size_t count;
    implementation *impls;
    size_t impl_count, max_bytes;
    random_stream random;
    saved_inputs inputs;
    /* So far. Neither counts time for which segsum was suspended. */
    double timing_seconds, starting_seconds;
} round_schedule;

/* Ends the workers that are running, which were not started for this. */
round_schedule rounds_open(const workload_list *workloads, implementation *impls, size_t impl_count,
                           size_t max_bytes);
void rounds_close(round_schedule *schedule);

/* Builds the workload if need be, and runs its part of the round. Fails on a fault of the case
 * file. */
bool rounds_visit(round_schedule *schedule, timed_workload *timed, const round_terms *terms,
                  char *message);
/* Ends the round's workers. */
void rounds_finish_round(round_schedule *schedule);

#endif
