#include "conformance/jobs.h"

#include "base/clock.h"
#include "base/early_end.h"
#include "base/message.h"

#include <pthread.h>
#include <stdlib.h>
#include <time.h>

/* How often a job that waits looks for a signal. */
enum { WAIT_NANOSECONDS = 50000000, NANOSECONDS_A_SECOND = 1000000000 };

typedef struct {
    const job_list *list;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    size_t taken_count, finished_count;
    bool is_prepared[MOST_ITEMS_AHEAD];
    finishing_terms terms[MOST_ITEMS_AHEAD];
    int live_count, busy_count; /* of the jobs but the first */
    bool others_wait, others_end;
} schedule;

typedef struct {
    schedule *shared;
    int number;
    pthread_t thread;
} job;

static void wait_for_change(schedule *shared) {
    struct timespec limit;
    clock_gettime(CLOCK_REALTIME, &limit);
    limit.tv_nsec += WAIT_NANOSECONDS;
    limit.tv_sec += limit.tv_nsec / NANOSECONDS_A_SECOND;
    limit.tv_nsec %= NANOSECONDS_A_SECOND;
    pthread_cond_timedwait(&shared->changed, &shared->lock, &limit);
}

static void wait_as_first_job(schedule *shared) {
    wait_for_change(shared);
    end_early_if_signalled();
}

static bool has_more_to_prepare(const schedule *shared) {
    return !shared->others_end && shared->taken_count < shared->list->item_count;
}

static bool can_prepare(const schedule *shared) {
    return has_more_to_prepare(shared) && !shared->others_wait &&
           shared->taken_count < shared->finished_count + MOST_ITEMS_AHEAD;
}

static void prepare_next(schedule *shared, int number) {
    const size_t item = shared->taken_count++, place = item % MOST_ITEMS_AHEAD;
    shared->busy_count += number > 0;
    pthread_mutex_unlock(&shared->lock);
    const finishing_terms terms = shared->list->prepare(shared->list->work, number, item);
    pthread_mutex_lock(&shared->lock);
    shared->busy_count -= number > 0;
    shared->terms[place] = terms;
    shared->is_prepared[place] = true;
    pthread_cond_broadcast(&shared->changed);
}

/* Beginning and ending keep a job as busy as an item does. */
static bool take_step(schedule *shared, int number, bool is_beginning) {
    const job_list *list = shared->list;
    bool succeeded = true;
    shared->busy_count++;
    pthread_mutex_unlock(&shared->lock);
    if (is_beginning)
        succeeded = list->begin(list->work, number);
    else
        list->end(list->work, number);
    pthread_mutex_lock(&shared->lock);
    shared->busy_count--;
    pthread_cond_broadcast(&shared->changed);
    return succeeded;
}

static void *run_other_job(void *argument) {
    const job *own = argument;
    schedule *shared = own->shared;
    leave_early_end_to_main_thread();
    const double start = clock_seconds() + shared->list->start_delay;
    pthread_mutex_lock(&shared->lock);
    while (has_more_to_prepare(shared) && (shared->others_wait || clock_seconds() < start))
        wait_for_change(shared);
    if (has_more_to_prepare(shared) && take_step(shared, own->number, true)) {
        while (has_more_to_prepare(shared) || shared->others_wait)
            if (can_prepare(shared))
                prepare_next(shared, own->number);
            else
                wait_for_change(shared);
        take_step(shared, own->number, false);
    }
    shared->live_count--;
    pthread_cond_broadcast(&shared->changed);
    pthread_mutex_unlock(&shared->lock);
    return NULL;
}

static void hold_others_to(schedule *shared, finishing_terms terms) {
    const bool are_let_go = shared->others_wait && terms != OTHERS_WAIT;
    shared->others_wait = terms == OTHERS_WAIT;
    shared->others_end |= terms == OTHERS_END;
    if (are_let_go || terms == OTHERS_END)
        pthread_cond_broadcast(&shared->changed);
    while (shared->others_end && !shared->others_wait ? shared->live_count > 0
                                                      : shared->others_wait && shared->busy_count)
        wait_as_first_job(shared);
}

static void run_first_job(schedule *shared) {
    const job_list *list = shared->list;
    for (bool going = true; going && shared->finished_count < list->item_count;) {
        const size_t item = shared->finished_count, place = item % MOST_ITEMS_AHEAD;
        if (!shared->is_prepared[place] && !shared->others_end) {
            hold_others_to(shared, OTHERS_GO_ON);
            if (can_prepare(shared))
                prepare_next(shared, 0);
            else
                wait_as_first_job(shared);
            continue;
        }
        hold_others_to(shared, shared->others_end ? OTHERS_END : shared->terms[place]);
        pthread_mutex_unlock(&shared->lock);
        going = list->finish(list->work, item);
        pthread_mutex_lock(&shared->lock);
        shared->is_prepared[place] = false;
        if (shared->taken_count == shared->finished_count++ + MOST_ITEMS_AHEAD)
            pthread_cond_broadcast(&shared->changed);
    }
    hold_others_to(shared, OTHERS_END);
}

void jobs_run(const job_list *list) {
    schedule shared = {list, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
    job *jobs = must(calloc((size_t)list->job_count, sizeof *jobs));
    pthread_mutex_lock(&shared.lock);
    int count = 1;
    for (; count < list->job_count; count++) {
        jobs[count] = (job){&shared, count};
        /* Where threads are rationed, fewer jobs give the same results. */
        if (pthread_create(&jobs[count].thread, NULL, run_other_job, &jobs[count]) != 0)
            break;
    }
    shared.live_count = count - 1;
    shared.others_end = count == 1;
    run_first_job(&shared);
    pthread_mutex_unlock(&shared.lock);
    for (int number = 1; number < count; number++)
        pthread_join(jobs[number].thread, NULL);
    free(jobs);
}
