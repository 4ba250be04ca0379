/* Progress on standard error: one line that is rewritten on a terminal, and elsewhere a new line
 * every half minute. */
#ifndef BASE_PROGRESS_H
#define BASE_PROGRESS_H

/* `share` of the work, from 0 to 1, took `seconds`. */
void progress_show(const char *task, double share, double seconds);
/* Call before printing anything else. */
void progress_clear(void);

#endif
