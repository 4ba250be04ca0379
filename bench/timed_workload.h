/* One workload, on which implementations take turns on the same pages: what `bench` and `gate` are
 * both made of (docs/guides/timing.md). */
#ifndef BENCH_TIMED_WORKLOAD_H
#define BENCH_TIMED_WORKLOAD_H

#include "bench/timed_impl.h"

typedef struct {
    const workload *chosen;
    timed_impl *impls;
    size_t impl_count;
    built_workload built; /* has bytes while it is built */
    built_workload saved; /* has bytes if its inputs are kept */
    size_t bytes;         /* of values, indices and output, once it has been */
    uint64_t right_digest;
    bool is_refused; /* it cannot be built or timed, and every implementation says why */
} timed_workload;

enum { LEAST_CALLS = 2 }; /* in a round: one on the values as they are, and one with a spike */

typedef enum {
    NO_PROBES,
    PROBE_FOR_CHEATING, /* after the turns, to see that the last one is no faster than the memory */
    PROBE_FOR_LIMITS,   /* before each turn */
} probe_purpose;

typedef struct {
    double seconds;       /* of timed calls, for each implementation */
    double slice_seconds; /* of one turn, unless a single call takes longer */
    int64_t least_calls;
    int64_t exact_calls; /* if not 0, it stands in for `seconds` and `least_calls` */
    double warm_up_seconds;
    bool cold;
    probe_purpose probes;
} round_terms;

timed_workload timed_workload_make(const workload *chosen, implementation *impls,
                                   size_t impl_count);
void timed_workload_free(timed_workload *timed);

bool timed_workload_is_active(const timed_workload *timed);

/* An implementation's first round ends on other values and weights. */
bool timed_workload_overwrites_values(const timed_workload *timed);

/* Runs a round on the built workload, and leaves the times in each implementation that is still
 * active. */
void timed_workload_run_round(timed_workload *timed, const round_terms *terms,
                              random_stream *random);

#endif
