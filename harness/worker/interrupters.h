/* Threads that share a core never run at once, so a race between them needs one to be interrupted
 * at the wrong instruction, and a call is over within one time slice. An interrupter wakes every
 * few dozen microseconds and takes the core, after which the scheduler gives it to another of them.
 */
#ifndef HARNESS_WORKER_INTERRUPTERS_H
#define HARNESS_WORKER_INTERRUPTERS_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

/* With more cores than this, threads run side by side unaided. */
enum { MAX_INTERRUPTERS = 4 };

/* All zero, none is running. */
typedef struct {
    pthread_t threads[MAX_INTERRUPTERS];
    int count;
    atomic_bool is_over;
} interrupters;

void interrupters_start(interrupters *group);
void interrupters_stop(interrupters *group);

#endif
