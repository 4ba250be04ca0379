#include "tests/conformance/puppet.h"

#include "core/request.h"
#include "harness/reference/segments.h"

#include <string.h>
#include <time.h>

puppet_state puppet;

static load_request loaded;
static void *last_inputs[INPUT_COUNT];
static double now;

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's name */
int __wrap_clock_gettime(clockid_t clock, struct timespec *time);
int __wrap_clock_gettime(clockid_t clock, struct timespec *time) {
    (void)clock;
    *time = (struct timespec){(time_t)now, (long)((now - (double)(time_t)now) * 1e9)};
    return 0;
}
/* NOLINTEND(bugprone-reserved-identifier) */

#define LOG(...)                                                                                   \
    snprintf(strchr(puppet.log, '\0'), sizeof puppet.log - strlen(puppet.log), __VA_ARGS__)

static void log_changes(input_role role) {
    const shared_tensor *input = &loaded.problem->inputs[role];
    if (input->bytes == 0)
        return;
    const size_t size = dtype_size(input->view.dtype);
    int changed = 0;
    for (size_t at = 0; at < input->bytes && last_inputs[role]; at += size)
        changed += memcmp((char *)input->view.data + at, (char *)last_inputs[role] + at, size) != 0;
    if (changed > 0)
        LOG(" %c%.0d", "VI"[role], changed <= 2 ? changed : 0);
    last_inputs[role] =
        memcpy(must(realloc(last_inputs[role], input->bytes)), input->view.data, input->bytes);
}

verdict implementation_load(implementation *impl, const load_request *wanted, worker_reply *reply) {
    static const char *const names[] = {"shared", "end", "front", "unaligned"};
    LOG("%s%s", *puppet.log ? " " : "", names[wanted->where]);
    loaded = *wanted;
    impl->worker.pid = 1;
    puppet.max_workspace = wanted->max_workspace;
    puppet.output = wanted->output->view.data;
    *reply = (worker_reply){puppet.loading == VERDICT_PASS ? SEGSUM_OK : SEGSUM_OUT_OF_MEMORY};
    return puppet.loading;
}

static void add_rows(void *totals, const term_run *runs, int count) {
    const float *values = loaded.problem->inputs[INPUT_VALUES].view.data;
    for (const term_run *run = runs; run < runs + count; run++)
        for (int64_t row = run->first; row < run->end; row++)
            ((double *)totals)[run->segment] += values[row];
}

static void sum(const segsum_request *request) {
    const segment_map map = map_segments(request, &loaded.output->view);
    double *totals = must(calloc((size_t)map.segment_count, sizeof *totals));
    visit_runs(&map, 0, map.segment_count, add_rows, totals);
    for (int64_t segment = 0; segment < map.segment_count; segment++)
        puppet.output[segment] = (float)totals[segment];
    free(totals);
}

verdict implementation_run(implementation *impl, call_filling filling, worker_reply *reply) {
    (void)impl;
    for (input_role role = 0; role < INPUT_COUNT; role++)
        log_changes(role);
    LOG(filling.workspace == LEAVE_AS_IT_IS ? " %02x/-" : " %02x/%02x", filling.output,
        filling.workspace);
    now += puppet.call_seconds;
    puppet.call_count++;
    puppet.filling = filling;

    const segsum_request request = problem_request(loaded.problem);
    const bool is_valid = request_scan_indices(&request, &puppet.fault) == SEGSUM_OK;
    *reply = (worker_reply){is_valid ? SEGSUM_OK : SEGSUM_INVALID_INDEX};
    if (is_valid)
        sum(&request);
    else
        LOG("!");
    const verdict outcome = is_valid ? VERDICT_PASS : VERDICT_FAIL;
    return puppet.meddle ? puppet.meddle(outcome, reply) : outcome;
}

verdict implementation_unload(implementation *impl, worker_reply *reply) {
    (void)impl;
    for (input_role role = 0; role < INPUT_COUNT; role++) {
        free(last_inputs[role]);
        last_inputs[role] = NULL;
    }
    puppet.unload_count++;
    *reply = (worker_reply){0};
    return puppet.unloading;
}

void implementation_append_printed(const implementation *impl, char *message) {
    (void)impl;
    message_append(message, " [printed]");
}
