#ifndef HARNESS_WORKER_FLOAT_MODE_H
#define HARNESS_WORKER_FLOAT_MODE_H

/* Resets this thread's floating-point mode to the default. Says how it differed, or gives NULL. */
const char *restore_float_mode(void);

#endif
