/* The clock that a worker times calls by, and holds a plugin's own timer against. It has a file of
 * its own so that tests can link a worker with a made-up one. */
#ifndef HARNESS_WORKER_HOST_CLOCK_H
#define HARNESS_WORKER_HOST_CLOCK_H

double host_clock_seconds(void);

#endif
