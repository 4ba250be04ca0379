/* The limit probes' steps in a round, beside one implementation. Each does nothing unless that is
 * active. */
#ifndef BENCH_LIMIT_PROBES_H
#define BENCH_LIMIT_PROBES_H

#include "bench/timed_impl.h"

/* `peer` has the best style for the host's probe already, or is NULL. */
void probes_prepare(timed_impl *own, round_state *round, const timed_impl *peer);
void probes_time(timed_impl *own, const round_state *round);
/* In place of those two: tries the memory probe until it is as quick as `seconds`, or gives up. */
void probes_catch_up(timed_impl *own, round_state *round, double seconds);
/* After the round: a probe that the kernel beat is tuned again in the next. */
void probes_note_doubts(timed_impl *own);

void probes_free_buffers(round_state *round);

#endif
