#include "bench/rounds.h"

#include "base/clock.h"
#include "base/list.h"

#include <signal.h>

/* Of the memory limit, for the inputs that are kept between rounds. */
static const double kept_share_of_limit = 0.5;

static volatile sig_atomic_t was_suspended;

static void note_suspension(int number) {
    (void)number;
    was_suspended = true;
}

static double begin_step(void) {
    was_suspended = false;
    return clock_seconds();
}

/* How long it was stopped cannot be known, so such a step is free. */
static bool end_step(double start, double *seconds) {
    *seconds = clock_seconds() - start;
    return !was_suspended;
}

void rounds_finish_round(round_schedule *schedule) {
    const double start = begin_step();
    char ignored[MESSAGE_SIZE]; /* how a worker ends is for conformance to judge */
    for (size_t i = 0; i < schedule->impl_count; i++)
        implementation_stop(&schedule->impls[i], ignored);
    shared_tensor_forget_spares(); /* so that no two rounds have the same pages */
    double seconds;
    if (end_step(start, &seconds))
        schedule->starting_seconds += seconds;
}

round_schedule rounds_open(const workload_list *workloads, implementation *impls, size_t impl_count,
                           size_t max_bytes) {
    round_schedule schedule = {must(calloc(workloads->count + 1, sizeof(timed_workload))),
                               workloads->count,
                               impls,
                               impl_count,
                               max_bytes,
                               {(uint64_t)(clock_seconds() * 1e9)},
                               {(size_t)(kept_share_of_limit * (double)max_bytes)}};
    for (size_t i = 0; i < workloads->count; i++)
        schedule.workloads[i] = timed_workload_make(&workloads->items[i], impls, impl_count);
    sigaction(SIGCONT, &(struct sigaction){.sa_handler = note_suspension, .sa_flags = SA_RESTART},
              NULL);
    rounds_finish_round(&schedule);
    return schedule;
}

void rounds_close(round_schedule *schedule) {
    for (size_t i = 0; i < schedule->count; i++)
        timed_workload_free(&schedule->workloads[i]);
    free(schedule->workloads);
    inputs_free(&schedule->inputs);
}

static verdict build(round_schedule *schedule, timed_workload *timed, char *message) {
    if (timed->saved.bytes > 0) {
        timed->built = inputs_restore(&timed->saved, timed_workload_overwrites_values(timed));
        return VERDICT_PASS;
    }
    const verdict building =
        workload_build(timed->chosen, schedule->max_bytes, &timed->built, message);
    if (building == VERDICT_PASS)
        timed->saved = inputs_save(&schedule->inputs, &timed->built);
    timed->bytes = timed->built.bytes;
    timed->is_refused = building == VERDICT_SKIP;
    for (size_t i = 0; i < timed->impl_count && timed->is_refused; i++)
        if (timed->impls[i].status == VERDICT_PASS)
            timed_impl_stop(&timed->impls[i], VERDICT_SKIP, message);
    return building;
}

bool rounds_visit(round_schedule *schedule, timed_workload *timed, const round_terms *terms,
                  char *message) {
    const double start = begin_step();
    const verdict building = build(schedule, timed, message);
    if (building == VERDICT_PASS)
        timed_workload_run_round(timed, terms, &schedule->random);
    workload_free(&timed->built);
    double seconds, starting_seconds = 0;
    for (size_t i = 0; i < timed->impl_count; i++)
        starting_seconds += timed->impls[i].starting_seconds;
    if (end_step(start, &seconds)) {
        schedule->starting_seconds += starting_seconds;
        schedule->timing_seconds += seconds - starting_seconds;
    }
    return building != VERDICT_FAIL;
}
