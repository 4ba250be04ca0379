/* A slice is a few milliseconds of timed calls. No slice's time counts until its output has been
 * looked at, so a kernel cannot be fast by replaying an answer, by skipping work once it is timed,
 * or by returning before it is done (docs/guides/timing.md). */
#ifndef BENCH_SLICE_H
#define BENCH_SLICE_H

#include "base/random.h"
#include "bench/workload.h"

/* One value, made so large for a while that the sum which holds it has to show it. */
typedef struct {
    int64_t position; /* in the values; -1 if there has been none */
    int64_t element;  /* of the output */
    uint64_t original;
    bool is_raised;
} value_spike;

/* May leave it lowered, if the value that it draws is in no segment. */
void spike_raise(value_spike *spike, const built_workload *built, random_stream *random);
void spike_lower(value_spike *spike, const built_workload *built);

/* What an implementation has been found to write for a workload. Starts all zero. */
typedef struct {
    uint64_t right_digest; /* of the last output that was judged */
    int judged_count;
} output_history;

typedef struct {
    const built_workload *built;
    const value_spike *spike;
    random_stream *random;
    int64_t call_count;
    bool cold;
    bool is_last;           /* of its round, and so verified in full whatever that costs */
    uint64_t *right_digest; /* as in an output_history, but of all the workload's implementations */
} slice_request;

/* Each leaves why it failed in reply->message. */

verdict slice_time(implementation *impl, const slice_request *slice, output_history *history,
                   worker_reply *reply);

/* Judges one call on values from write_exact_values(), unless its output has the digest of one
 * that was right on them. */
verdict verify_exact_call(implementation *impl, const built_workload *built, uint64_t *right_digest,
                          worker_reply *reply);

#endif
