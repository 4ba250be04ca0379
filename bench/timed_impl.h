/* One implementation on one workload: its steps in a round, and what they have found. */
#ifndef BENCH_TIMED_IMPL_H
#define BENCH_TIMED_IMPL_H

#include "base/statistics.h"
#include "bench/limit/host_probe.h"
#include "bench/slice.h"

#include <math.h>

typedef struct {
    sample seconds, probe_seconds[PROBE_COUNT]; /* of one call, in each turn */
    int64_t call_count;
    double total_seconds, host_seconds, enqueue_seconds; /* of all the calls */
    int odd_timer_count; /* the turns in which its timer and the host's clock disagreed */
} round_times;

typedef struct {
    double call_seconds; /* an estimate by the host's clock; 0: none yet */
    probe_style style;
    bool is_in_doubt; /* the kernel beat it in the latest round */
    int doubt_count;
} tuned_probe;

/* Starts zero, but for `impl`. */
typedef struct {
    implementation *impl;
    bool is_left_out; /* its owner's to set, for the next round */

    /* Anything but a pass keeps it out of later rounds. */
    verdict status;
    char *message;
    bool has_run;          /* it has come back from a call */
    bool declined;         /* by its claims, or as unsupported or too large */
    bool is_unclaimed;     /* and that was by its claims */
    bool is_too_much_work; /* or to simulate */
    bool died;             /* it failed, and not by a wrong answer */
    bool timer_is_wrong;   /* and that is why it failed */
    bool is_verified_exactly;

    round_times latest;
    double counters[MAX_COUNTERS]; /* of one call */
    char costs[COSTS_SIZE];        /* likewise */
    double upload_seconds, download_seconds;
    /* In the latest round: until its first call returned, and what of that a slow start cost. */
    double first_call_seconds, starting_seconds;

    double call_seconds;   /* an estimate by the host's clock; 0: none yet */
    int64_t planned_calls; /* for the round */
    tuned_probe probes[PROBE_COUNT];
    output_history history;
} timed_impl;

/* What the steps of a round have in common. */
typedef struct {
    const workload *chosen;
    const built_workload *built;
    value_spike spike;
    random_stream *random;
    double slice_seconds;
    bool cold;
    uint64_t *right_digest; /* of the last output that was judged, whoever wrote it */
    scatter_tables tables;
    segsum_tensor
        narrowed[INPUT_COUNT]; /* int32 copies, for the probe of a kernel that takes those */
} round_state;

static inline bool timed_impl_is_active(const timed_impl *own) {
    return own->status == VERDICT_PASS && !own->is_left_out;
}

/* Hangs are slow to find. After a few it keeps only the workloads that it has run, and after as
 * many more, none. */
static inline bool timed_impl_is_given_up(const timed_impl *own) {
    return own->impl->timeout_count >= (own->has_run ? 2 : 1) * MAX_TIMEOUTS;
}

static inline bool timed_impl_is_modelled(const timed_impl *own) {
    return own->impl->facts.clock == SEGSUM_CLOCK_MODELLED;
}

/* Whatever runs on the host's processor is held to one limit, whoever owns its memory. */
static inline bool is_held_to_host(const plugin_facts *facts) {
    return facts->clock == SEGSUM_CLOCK_MEASURED &&
           (!facts->has_own_memory || facts->kind == SEGSUM_KIND_CPU);
}

static inline int64_t calls_that_fill(double seconds, double call_seconds) {
    return llround(ceil(seconds / call_seconds));
}

/* Each step does nothing unless it is active, and ends its part if it fails. */

/* Starts a worker if it needs one, and does not wait: so slow imports run side by side. */
void timed_impl_launch(timed_impl *own, const round_state *round);
/* Loads the workload, and makes the untimed first call. */
void timed_impl_load(timed_impl *own, const round_state *round);
/* Finds out how long a call takes, and makes untimed calls for so long. */
void timed_impl_warm_up(timed_impl *own, const round_state *round, double seconds);
void timed_impl_take_turn(timed_impl *own, const round_state *round, int64_t call_count,
                          bool is_last);
/* After the turns: holds its timer against the host's clock. */
void timed_impl_check_timer(timed_impl *own, const round_state *round);
/* Once the values have been overwritten with exact ones. */
void timed_impl_verify_exactly(timed_impl *own, const round_state *round);
/* Whether it is active or not. */
void timed_impl_end(timed_impl *own);

/* Of its kernel or its device's probe, by the host's clock; 0 if it fails. */
double timed_impl_estimate_call(timed_impl *own, const round_state *round, bool of_probe);
bool timed_impl_time_device_probe(timed_impl *own, const round_state *round, int64_t call_count,
                                  worker_reply *reply);

/* The median of its latest turns, which stay in their order. */
double timed_impl_typical_seconds(const timed_impl *own);

/* The doubts that the latest round raises about its clock. */
timing_doubts timed_impl_clock_doubts(const timed_impl *own);

/* Takes a copy of the message. */
void timed_impl_stop(timed_impl *own, verdict status, const char *message);
/* Makes it active again after a failure. */
void timed_impl_clear_failure(timed_impl *own);
void timed_impl_free(timed_impl *own);

#endif
