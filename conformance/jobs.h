/* Works through a list on several threads, with the outcome that one thread would have. Any job may
 * prepare an item beside the others. But only the first job, which is the caller, finishes items,
 * and it does so in their order. */
#ifndef CONFORMANCE_JOBS_H
#define CONFORMANCE_JOBS_H

#include <stdbool.h>
#include <stddef.h>

/* No item is prepared before the one this many places earlier is finished. */
enum { MOST_ITEMS_AHEAD = 1024 };

/* What the other jobs do while an item is finished. */
typedef enum {
    OTHERS_GO_ON,
    OTHERS_WAIT,
    OTHERS_END, /* for good, so no later item is prepared */
} finishing_terms;

typedef struct {
    size_t item_count;
    int job_count;      /* with one, no item is prepared */
    double start_delay; /* seconds before the other jobs begin, if there is still work then */
    void *work;

    /* On the thread of each job but the first. One that cannot begin does nothing more. */
    bool (*begin)(void *work, int job);
    void (*end)(void *work, int job);

    finishing_terms (*prepare)(void *work, int job, size_t item);
    /* Returns whether to go on. */
    bool (*finish)(void *work, size_t item);
} job_list;

void jobs_run(const job_list *list);

#endif
