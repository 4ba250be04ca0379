#include "bench/profile/loaded_workload.h"

#include "base/list.h"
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

static segsum_status call_once(loaded_workload *loaded, char *message) {
    TRY(upload_inputs(loaded, message));
    TRY(poison_output(loaded, message));
    TRY(executor_run(&loaded->executor, message));
    return executor_download(&loaded->executor, loaded->built.output.view.data, message);
}

/* On a long segment the error bound would pass an output of zeros, so this call has values whose
 * sums are exact. A kernel that replays its answer then fails on the workload's own. */
static verdict verify_first_call(loaded_workload *loaded, char *message) {
    static const input_role replaced[] = {INPUT_VALUES, INPUT_WEIGHTS};
    const shared_tensor *inputs = loaded->built.problem.inputs;
    shared_tensor originals[COUNT_OF(replaced)];
    for (size_t i = 0; i < COUNT_OF(replaced); i++)
        shared_tensor_copy(&originals[i], &inputs[replaced[i]].view);

    const segsum_request request = problem_request(&loaded->built.problem);
    const segsum_tensor *output = &loaded->built.output.view;
    write_exact_values(&request, output, loaded->executor.terms.flags, 1);
    verdict outcome = verdict_of(loaded, call_once(loaded, message), message);
    if (outcome == VERDICT_PASS &&
        !output_is_plainly_right(&request, output, &loaded->executor.terms, true))
        outcome = judge(loaded, "before the timed calls, with small integers for values", message);

    for (size_t i = 0; i < COUNT_OF(replaced); i++) {
        if (originals[i].bytes > 0)
            memcpy(inputs[replaced[i]].view.data, originals[i].view.data, originals[i].bytes);
        shared_tensor_free(&originals[i]);
    }
    return outcome;
}

verdict workload_load(loaded_workload *loaded, plugin_device *device, const workload *chosen,
                      size_t max_bytes, char *message) {
    *loaded = (loaded_workload){chosen};
    verdict outcome = workload_build(chosen, max_bytes, &loaded->built, message);
    if (outcome != VERDICT_PASS)
        return VERDICT_SKIP; /* a fault of the case file is none of the kernel's */
    if (!workload_is_accepted(chosen, &loaded->built, &device->claims, message) ||
        place(loaded, device, message) != SEGSUM_OK)
        return VERDICT_SKIP;
    *message = '\0';
    outcome = verify_first_call(loaded, message);
    return outcome == VERDICT_PASS ? verdict_of(loaded, upload_inputs(loaded, message), message)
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
    const shared_tensor *output = &loaded->built.output;
    const segsum_status status = executor_download(&loaded->executor, output->view.data, message);
    if (status != SEGSUM_OK)
        return verdict_of(loaded, status, message);
    /* Judging takes many times as long as a call, and would crowd the kernel out of a profile. */
    const uint64_t digest = XXH3_64bits(output->view.data, output->bytes);
    if (loaded->has_right_output && digest == loaded->right_digest)
        return VERDICT_PASS;
    const verdict outcome = judge(loaded, "after the timed calls", message);
    loaded->has_right_output = outcome == VERDICT_PASS;
    loaded->right_digest = digest;
    return outcome;
}
