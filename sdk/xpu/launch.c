/* Runs a launch core by core, and adds up what it cost. */
#include "machine.h"

#include <inttypes.h>
#include <segsum/sdk/message.h>
#include <stdarg.h>
#include <stdlib.h>

/* In cycles. A core's work leaves out its waits at barriers. */
typedef struct {
    double last_end, most_work, all_work;
} launch_times;

void xpu_describe_fault(xpu_core *core, const char *format, ...) {
    char reason[SEGSUM_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    (void)snprintf(core->machine->fault, SEGSUM_MESSAGE_SIZE,
                   "kernel %s, cluster %" PRId64 ", core %" PRId64 ": %s",
                   core->machine->launch->name, core->place.cluster, core->place.index, reason);
}

void xpu_stop(xpu_core *core) {
    core->machine->has_faulted = true;
    xpu_fiber_pause(core->fiber);
    abort(); /* a faulted machine resumes no core */
}

void xpu_core_main(void *argument) {
    xpu_core *core = argument;
    for (;;) {
        const segsum_xpu_launch *launch = core->machine->launch;
        launch->kernel(&core->place, launch->arguments);
        if (core->in_flight_count) {
            const xpu_span span = core->in_flight[0].global;
            XPU_FAULT(core, "ends before the fence of its asynchronous copy at " XPU_ADDRESS_FORMAT,
                      XPU_ADDRESS(span.buffer, span.offset));
        }
        xpu_fiber_pause(core->fiber);
    }
}

void segsum_xpu_barrier(segsum_xpu_core *core) {
    xpu_core *self = xpu_core_of(core);
    self->is_at_barrier = true;
    xpu_fiber_pause(self->fiber);
}

void segsum_xpu_report_invalid_index(segsum_xpu_core *core) {
    xpu_core_of(core)->machine->has_invalid_index = true;
}

void segsum_xpu_charge(segsum_xpu_core *core, int64_t operations) {
    xpu_core *self = xpu_core_of(core);
    if (operations < 0)
        XPU_FAULT(self, "cannot charge for %" PRId64 " operations", operations);
    self->cycles += (double)operations * (double)self->machine->model.scalar_cycles;
}

static void start_core(xpu_core *core, segsum_xpu_core place) {
    core->place = place;
    memset(core->local.lines, 0, (size_t)core->local_used / LINE_BYTES * sizeof(xpu_line));
    core->local_used = core->shared_used = 0;
    memcpy(core->buffers, core->machine->globals, sizeof core->machine->globals);
    core->buffer_count = GLOBAL_BUFFERS;
    core->cycles = core->cycles_at_barriers = core->link_free_at = core->copies_done_at = 0;
}

static void release_barrier(xpu_machine *machine, int64_t core_count) {
    xpu_core *cores = machine->cores;
    double last_arrival = 0;
    for (int64_t i = 0; i < core_count; i++)
        if (cores[i].cycles > last_arrival)
            last_arrival = cores[i].cycles;
    for (int64_t i = 0; i < core_count; i++) {
        cores[i].cycles_at_barriers += last_arrival - cores[i].cycles;
        cores[i].cycles = last_arrival + (double)machine->model.barrier_cycles;
        cores[i].is_at_barrier = false;
    }
}

/* Runs each core up to the next barrier. False once they have ended, or one has faulted. */
static bool run_to_barrier(xpu_machine *machine, int64_t core_count) {
    xpu_core *waiting = NULL, *ended = NULL;
    xpu_ledger_clear(&machine->shared_ledger);
    for (xpu_core *core = machine->cores; core < machine->cores + core_count; core++) {
        xpu_fiber_resume(core->fiber);
        if (machine->has_faulted)
            return false;
        *(core->is_at_barrier ? &waiting : &ended) = core;
    }
    if (waiting && ended) {
        xpu_describe_fault(ended, "ends while core %" PRId64 " waits for it at a barrier",
                           waiting->place.index);
        machine->has_faulted = true;
    }
    return !ended;
}

static void run_cluster(xpu_machine *machine, segsum_xpu_core place, launch_times *times) {
    for (place.index = 0; place.index < place.core_count; place.index++)
        start_core(&machine->cores[place.index], place);
    while (run_to_barrier(machine, place.core_count))
        release_barrier(machine, place.core_count);

    int64_t shared_used = 0;
    for (const xpu_core *core = machine->cores; core < machine->cores + place.core_count; core++) {
        const double work = core->cycles - core->cycles_at_barriers;
        times->all_work += work;
        if (work > times->most_work)
            times->most_work = work;
        if (core->cycles > times->last_end)
            times->last_end = core->cycles;
        if (core->local_used > machine->costs.local_peak)
            machine->costs.local_peak = core->local_used;
        if (core->shared_used > shared_used)
            shared_used = core->shared_used;
    }
    memset(machine->shared.lines, 0, (size_t)shared_used / LINE_BYTES * sizeof(xpu_line));
}

static xpu_buffer global(const char *name, const segsum_buffer *buffer, xpu_ledger *ledger) {
    return (xpu_buffer){.name = name,
                        .space = XPU_GLOBAL,
                        .bytes = (int64_t)buffer->bytes,
                        .data = buffer->bytes ? segsum_address(buffer) : NULL,
                        .ledger = ledger};
}

static bool bind_buffers(xpu_machine *machine, const segsum_call *call) {
    /* A call that a plugin makes up for itself need not have a bag's buffers. */
    static const segsum_buffer none;
    const bool is_bag = call->kernel == SEGSUM_BAG;
    machine->globals[0] = global("values", call->values, NULL);
    machine->globals[1] = global("indices", call->indices, NULL);
    machine->globals[2] = global("output", call->output, &machine->output_ledger);
    machine->globals[3] = global("workspace", call->workspace, &machine->workspace_ledger);
    machine->globals[4] = global("gather", is_bag ? call->gather : &none, NULL);
    machine->globals[5] = global("weights", is_bag ? call->weights : &none, NULL);
    return xpu_ledger_reset(&machine->output_ledger, call->output->bytes) &&
           xpu_ledger_reset(&machine->workspace_ledger, call->workspace->bytes);
}

static void run_clusters(xpu_machine *machine, segsum_xpu_core place) {
    const xpu_model *model = &machine->model;
    const double cores = (double)(place.cluster_count * place.core_count);
    machine->cycles_per_byte = cores * xpu_cycles_per_ns(model) / (double)model->bandwidth;
    machine->has_invalid_index = machine->has_global_race = false;

    launch_times times = {0};
    for (; place.cluster < place.cluster_count && !machine->has_faulted; place.cluster++)
        run_cluster(machine, place, &times);
    /* Invalid indices leave the output unspecified, so a race over it does no harm. */
    if (machine->has_global_race && !machine->has_invalid_index)
        machine->has_faulted = true;

    xpu_costs *costs = &machine->costs;
    costs->nanoseconds += (double)model->launch_ns + times.last_end / xpu_cycles_per_ns(model);
    costs->slowest_core_cycles += times.most_work;
    costs->mean_core_cycles += times.all_work / cores;
}

segsum_status segsum_xpu_run(void *device, const segsum_call *call, const segsum_xpu_launch *launch,
                             char *message) {
    xpu_machine *machine = device;
    const segsum_xpu_shape *shape = &machine->model.shape;
    const segsum_xpu_core place = {
        .cluster_count = launch->cluster_count ? launch->cluster_count : shape->cluster_count,
        .core_count = launch->core_count ? launch->core_count : shape->core_count,
    };
    if (!launch->name || !launch->kernel)
        return SEGSUM_FAIL(message, SEGSUM_DEVICE_FAULT, "a launch needs a name and a kernel");
    if (place.cluster_count < 0 || place.cluster_count > shape->cluster_count ||
        place.core_count < 0 || place.core_count > shape->core_count)
        return SEGSUM_FAIL(message, SEGSUM_DEVICE_FAULT,
                           "kernel %s: launched on %" PRId64 " clusters of %" PRId64
                           " cores; the machine has %" PRId64 " of %" PRId64,
                           launch->name, place.cluster_count, place.core_count,
                           shape->cluster_count, shape->core_count);
    if (!bind_buffers(machine, call))
        return SEGSUM_FAIL(message, SEGSUM_OUT_OF_MEMORY, "the host has no memory for a launch");

    machine->launch = launch;
    run_clusters(machine, place);
    if (machine->has_faulted)
        return SEGSUM_FAIL(message, SEGSUM_DEVICE_FAULT, "%s", machine->fault);
    return machine->has_invalid_index ? SEGSUM_INVALID_INDEX : SEGSUM_OK;
}
