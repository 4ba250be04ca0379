/* One workload, on which implementations take turns on the same pages: what `bench` and `gate` are
 * both made of (docs/guides/timing.md). */
#ifndef BENCH_CONTEST_H
#define BENCH_CONTEST_H

#include "bench/entrant.h"

typedef struct {
    const workload *chosen;
    entrant *entrants;
    size_t entrant_count;
    built_workload built; /* has bytes while it is built */
    size_t bytes;         /* of values, indices and output, once it has been */
    uint64_t right_digest;
    bool is_refused; /* it cannot be built or timed, and every entrant says why */
} contest;

typedef struct {
    double seconds;       /* of timed calls, for each entrant */
    double slice_seconds; /* of one turn, unless a single call takes longer */
    int64_t least_calls;
    int64_t exact_calls; /* if not 0, it stands in for `seconds` and `least_calls` */
    double warm_up_seconds;
    bool cold;
    probe_purpose probes; /* which are timed before each turn */
} round_terms;

contest contest_make(const workload *chosen, implementation *impls, size_t impl_count);
void contest_free(contest *match);

bool contest_has_players(const contest *match);

/* An entrant's first round ends on other values and weights. */
bool contest_overwrites_values(const contest *match);

/* Plays a round on the built workload, and leaves the times in each entrant that still plays. */
void contest_play_round(contest *match, const round_terms *terms, random_stream *random);

#endif
