#include "bench/profile/loaded_workload.h"

#include "core/error.h"
#include "harness/reference/exact_values.h"
#include "harness/reference/judge.h"
#include "harness/reference/plain_sums.h"

#include <math.h>
#include <string.h>
#include <xxhash.h>

static verdict verdict_of(const loaded_workload *loaded, segsum_status status, char *message) {
    if (status == SEGSUM_OK)
        return VERDICT_PASS;
    if (status == SEGSUM_TOO_MUCH_WORK &&
        loaded->executor.device->info.kind == SEGSUM_KIND_SIMULATED) {
        fail_in(message, "too much work to simulate");
        return VERDICT_SKIP;
    }
    if (!*message)
        snprintf(message, MESSAGE_SIZE, "it gave no reason");
    fail_in(message, "answered %s", segsum_status_name(status));
    return VERDICT_FAIL;
}

static segsum_status place(loaded_workload *loaded, plugin_device *device, char *message) {
    void *given[BUFFER_WORKSPACE] = {[BUFFER_OUTPUT] = loaded->built.output.view.data};
    for (input_role role = 0; role < INPUT_COUNT; role++)
        given[role] = loaded->built.problem.inputs[role].view.data;
    TRY(executor_set_up(&loaded->executor, device, &loaded->built.plan, message));
    return executor_place(&loaded->executor, given, message);
}

static segsum_status upload_inputs(loaded_workload *loaded, char *message) {
    for (input_role role = 0; role < INPUT_COUNT; role++) {
        const void *data = loaded->built.problem.inputs[role].view.data;
        if (data)
            TRY(executor_upload(&loaded->executor, role, data, message));
    }
    return SEGSUM_OK;
}

static segsum_status poison_output(loaded_workload *loaded, char *message) {
    const shared_tensor *output = &loaded->built.output;
    const segsum_buffer *buffer = &loaded->executor.buffers[BUFFER_OUTPUT];
    memset(output->view.data, FIRST_POISON, output->bytes);
    return loaded->executor.owns[BUFFER_OUTPUT]
               ? device_upload(loaded->executor.device, buffer, output->view.data, message)
               : SEGSUM_OK;
}

static verdict judge(const loaded_workload *loaded, const char *occasion, char *message) {
    const segsum_request request = problem_request(&loaded->built.problem);
    const segsum_tensor *output = &loaded->built.output.view;
    mismatch found;
    if (judge_output(&request, output, &loaded->executor.terms, &found))
        return VERDICT_PASS;
    explain_mismatch(&request, output, &found, FIRST_POISON, message);
    fail_in(message, "%s", occasion);
    return VERDICT_FAIL;
}

static segsum_status run_and_fetch(loaded_workload *loaded, char *message) {
    TRY(upload_inputs(loaded, message));
    TRY(poison_output(loaded, message));
    TRY(executor_run(&loaded->executor, message));
    return executor_download(&loaded->executor, loaded->built.output.view.data, message);
}

static verdict call_once(loaded_workload *loaded, char *message) {
    *message = '\0';
    return verdict_of(loaded, run_and_fetch(loaded, message), message);
}

/* Judging takes many times as long as a call, and would crowd the kernel out of a profile. So it is
 * for bits that have not been seen. */
static verdict judge_if_new(loaded_workload *loaded, const char *occasion, char *message) {
    const shared_tensor *output = &loaded->built.output;
    const uint64_t digest = XXH3_64bits(output->view.data, output->bytes);
    if (loaded->has_right_output && digest == loaded->right_digest)
        return VERDICT_PASS;
    const verdict outcome = judge(loaded, occasion, message);
    loaded->has_right_output = outcome == VERDICT_PASS;
    loaded->right_digest = digest;
    return outcome;
}

/* Whatever stops this is no fault of the kernel's. */
static bool build_and_place(loaded_workload *loaded, plugin_device *device, const workload *chosen,
                            size_t max_bytes, char *message) {
    workload_unload(loaded);
    loaded->chosen = chosen;
    if (workload_build(chosen, max_bytes, &loaded->built, message) != VERDICT_PASS)
        return false;
    const segsum_request request = problem_request(&loaded->built.problem);
    return claims_accept(&device->claims, &request, &loaded->built.plan, &(segsum_claim){0},
                         message) == SEGSUM_OK &&
           place(loaded, device, message) == SEGSUM_OK;
}

/* On a long segment the error bound would pass an output of zeros, but these sums are exact. */
static verdict verify_on_exact_values(loaded_workload *loaded, char *message) {
    const segsum_request request = problem_request(&loaded->built.problem);
    const segsum_tensor *output = &loaded->built.output.view;
    write_exact_values(&request, output, loaded->executor.terms.flags, 1);
    const verdict outcome = call_once(loaded, message);
    if (outcome != VERDICT_PASS ||
        output_is_plainly_right(&request, output, &loaded->executor.terms, true))
        return outcome;
    return judge(loaded, "before the timed calls, with small integers for values", message);
}

verdict workload_load(loaded_workload *loaded, plugin_device *device, const workload *chosen,
                      size_t max_bytes, char *message) {
    if (!build_and_place(loaded, device, chosen, max_bytes, message))
        return VERDICT_SKIP;
    verdict outcome = verify_on_exact_values(loaded, message);
    if (outcome != VERDICT_PASS)
        return outcome;
    /* Its own values are made again, since a copy of them might pass the memory limit. */
    if (!build_and_place(loaded, device, chosen, max_bytes, message))
        return VERDICT_SKIP;
    outcome = call_once(loaded, message);
    return outcome == VERDICT_PASS ? judge_if_new(loaded, "before the timed calls", message)
                                   : outcome;
}

void workload_unload(loaded_workload *loaded) {
    executor_release(&loaded->executor);
    workload_free(&loaded->built);
    *loaded = (loaded_workload){0};
}

verdict loaded_poison_output(loaded_workload *loaded, char *message) {
    return verdict_of(loaded, poison_output(loaded, message), message);
}

/* The manual names this function to callgrind, so it must stay one. */
__attribute__((noinline)) static segsum_status
profiled_calls(plan_executor *executor, int64_t count, double *seconds, char *message) {
    plugin_device *device = executor->device;
    if (device->plugin.start_timer)
        TRY(device->plugin.start_timer(device->handle, message));
    for (int64_t call = 0; call < count; call++)
        TRY(executor_enqueue(executor, message));
    if (device->plugin.start_timer)
        TRY(device->plugin.stop_timer(device->handle, seconds, message));
    return device_synchronise(device, message);
}

verdict loaded_call(loaded_workload *loaded, int64_t count, double *seconds, char *message) {
    plugin_device *device = loaded->executor.device;
    const segsum_status status = profiled_calls(&loaded->executor, count, seconds, message);
    if (status != SEGSUM_OK) {
        /* Earlier calls may still be under way, on buffers that are about to be released. */
        device_synchronise(device, (char[MESSAGE_SIZE]){0});
        return verdict_of(loaded, status, message);
    }
    if (!device->plugin.start_timer || (*seconds > 0 && isfinite(*seconds)))
        return VERDICT_PASS;
    snprintf(message, MESSAGE_SIZE, "its timer gave %g seconds", *seconds);
    return VERDICT_FAIL;
}

verdict loaded_verify_output(loaded_workload *loaded, char *message) {
    const segsum_status status =
        executor_download(&loaded->executor, loaded->built.output.view.data, message);
    return status == SEGSUM_OK ? judge_if_new(loaded, "after the timed calls", message)
                               : verdict_of(loaded, status, message);
}
