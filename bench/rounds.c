#include "bench/rounds.h"

#include "base/clock.h"
#include "base/list.h"

#include <signal.h>
#include <string.h>

/* Two copies of a small workload can differ in speed by several percent, by where their pages lie.
 * So it gets new pages in each round. A large one is slow to build, and is kept if there is room.
 */
enum { LEAST_KEPT_BYTES = 32 << 20, MOST_KEPT_WORKLOADS = 96 };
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
                               {(uint64_t)(clock_seconds() * 1e9)}};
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
    for (size_t i = 0; i < schedule->original_count; i++)
        shared_tensor_free(&schedule->originals[i]);
    free(schedule->originals);
}

static size_t owned_bytes(const shared_tensor *tensor) {
    return tensor->is_borrowed ? 0 : tensor->bytes;
}

/* Whether all that is built now may stay, beside a new original of so many bytes. */
static bool has_room(const round_schedule *schedule, size_t bytes) {
    size_t count = schedule->original_count;
    for (size_t i = 0; i < schedule->original_count; i++)
        bytes += schedule->originals[i].bytes;
    for (size_t i = 0; i < schedule->count; i++) {
        const built_workload *built = &schedule->workloads[i].built;
        count += built->bytes > 0;
        bytes += built->output.bytes;
        for (input_role role = 0; role < INPUT_COUNT; role++)
            bytes += owned_bytes(&built->problem.inputs[role]);
    }
    return count <= MOST_KEPT_WORKLOADS &&
           (double)bytes <= kept_share_of_limit * (double)schedule->max_bytes;
}

/* An untouched copy of a tensor, which may go on past it; all zero if there is no room for one.
 * Most workloads draw the same values, so one copy serves them all. */
static shared_tensor find_original(round_schedule *schedule, const shared_tensor *tensor) {
    for (size_t i = 0; i < schedule->original_count; i++) {
        const shared_tensor *original = &schedule->originals[i];
        if (original->bytes >= tensor->bytes &&
            memcmp(original->view.data, tensor->view.data, tensor->bytes) == 0)
            return *original;
    }
    shared_tensor copy = {0};
    if (has_room(schedule, tensor->bytes)) {
        shared_tensor_copy(&copy, &tensor->view);
        LIST_APPEND(schedule->originals, schedule->original_count) = copy;
    }
    return copy;
}

/* Returns whether the workload is to be kept. A round may end on other values and weights. */
static bool run_and_restore(round_schedule *schedule, timed_workload *timed,
                            const round_terms *terms) {
    shared_tensor *inputs = timed->built.problem.inputs, originals[INPUT_COUNT] = {0};
    bool is_keepable = timed->built.bytes >= LEAST_KEPT_BYTES;
    for (input_role role = 0; role < INPUT_COUNT && is_keepable; role++)
        if (!holds_indices(role) && owned_bytes(&inputs[role]) > 0) {
            originals[role] = find_original(schedule, &inputs[role]);
            is_keepable = originals[role].bytes > 0;
        }
    timed_workload_run_round(timed, terms, &schedule->random);
    for (input_role role = 0; role < INPUT_COUNT; role++)
        if (originals[role].bytes > 0)
            shared_tensor_borrow(&inputs[role], &originals[role]);
    return is_keepable && has_room(schedule, 0);
}

static verdict build(const round_schedule *schedule, timed_workload *timed, char *message) {
    if (timed->built.bytes > 0 && !timed_workload_overwrites_values(timed))
        return VERDICT_PASS;
    workload_free(&timed->built);
    shared_tensor_forget_spares();
    const verdict building =
        workload_build(timed->chosen, schedule->max_bytes, &timed->built, message);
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
    if (building != VERDICT_PASS || !run_and_restore(schedule, timed, terms))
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
