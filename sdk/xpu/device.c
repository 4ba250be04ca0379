/* The machine as a plugin's device. */
#include "machine.h"

#include <inttypes.h>
#include <pthread.h>
#include <segsum/sdk/dispatch.h>
#include <segsum/sdk/message.h>
#include <stdlib.h>

static bool create_scratchpad(xpu_scratchpad *memory, int64_t bytes) {
    const size_t line_count = (size_t)bytes / LINE_BYTES + 1;
    memory->data = calloc(line_count, LINE_BYTES);
    memory->lines = calloc(line_count, sizeof *memory->lines);
    return memory->data && memory->lines;
}

static void free_scratchpad(xpu_scratchpad *memory) {
    free(memory->data);
    free(memory->lines);
}

static void close_machine(void *device) {
    xpu_machine *machine = device;
    for (int64_t i = 0; machine->cores && i < machine->model.shape.core_count; i++) {
        xpu_fiber_destroy(machine->cores[i].fiber);
        free_scratchpad(&machine->cores[i].local);
        free(machine->cores[i].in_flight);
    }
    free(machine->cores);
    free_scratchpad(&machine->shared);
    xpu_ledger_free(&machine->shared_ledger);
    xpu_ledger_free(&machine->output_ledger);
    xpu_ledger_free(&machine->workspace_ledger);
    free(machine);
}

static bool build_cluster(xpu_machine *machine) {
    const segsum_xpu_shape *shape = &machine->model.shape;
    machine->cores = calloc((size_t)shape->core_count, sizeof *machine->cores);
    if (!machine->cores)
        return false;
    for (xpu_core *core = machine->cores; core < machine->cores + shape->core_count; core++) {
        core->machine = machine;
        core->fiber = xpu_fiber_create(xpu_core_main, core);
        if (!core->fiber || !create_scratchpad(&core->local, shape->local_bytes))
            return false;
    }
    return create_scratchpad(&machine->shared, shape->shared_bytes) &&
           xpu_ledger_reset(&machine->shared_ledger, (size_t)shape->shared_bytes);
}

static xpu_machine *create_machine(const xpu_model *model) {
    xpu_machine *machine = calloc(1, sizeof *machine);
    if (!machine)
        return NULL;
    machine->model = *model;
    if (build_cluster(machine))
        return machine;
    close_machine(machine);
    return NULL;
}

static segsum_status open_machine(const segsum_open_request *request, void **device,
                                  segsum_device_info *info, char *message) {
    if (request->device_index != 0)
        return SEGSUM_FAIL(message, SEGSUM_UNAVAILABLE, "the simulator has only device 0");
    xpu_model model;
    const segsum_status status = xpu_model_parse(&model, request, message);
    if (status != SEGSUM_OK)
        return status;
    *device = create_machine(&model);
    if (!*device)
        return SEGSUM_FAIL(message, SEGSUM_OUT_OF_MEMORY, "the host has no memory for the machine");

    (void)snprintf(info->name, sizeof info->name, "simulated XPU, %" PRId64 " x %" PRId64 " cores",
                   model.shape.cluster_count, model.shape.core_count);
    (void)snprintf(info->driver, sizeof info->driver, "cost model, not calibrated on hardware");
    info->kind = SEGSUM_KIND_SIMULATED;
    xpu_model_describe(&model, info->configuration);
    return SEGSUM_OK;
}

const segsum_xpu_shape *segsum_xpu_shape_of(const void *device) {
    return &((const xpu_machine *)device)->model.shape;
}

static segsum_status allocate(void *device, size_t bytes, void **handle, char *message) {
    (void)device;
    if (posix_memalign(handle, SEGSUM_WORKSPACE_ALIGNMENT, bytes))
        return SEGSUM_FAIL(message, SEGSUM_OUT_OF_MEMORY,
                           "the host cannot give %zu bytes of global memory", bytes);
    return SEGSUM_OK;
}

static void release(void *device, void *handle) {
    (void)device;
    free(handle);
}

static segsum_status upload(void *device, const segsum_buffer *to, const void *from,
                            char *message) {
    (void)device, (void)message;
    if (to->bytes)
        memcpy(segsum_address(to), from, to->bytes);
    return SEGSUM_OK;
}

static segsum_status download(void *device, void *to, const segsum_buffer *from, char *message) {
    (void)device, (void)message;
    if (from->bytes)
        memcpy(to, segsum_address(from), from->bytes);
    return SEGSUM_OK;
}

static void charge_at_full_bandwidth(xpu_machine *machine, size_t bytes) {
    machine->costs.nanoseconds += (double)bytes / (double)machine->model.bandwidth;
    machine->costs.bytes_copied += (int64_t)bytes;
}

static segsum_status zero(void *device, const segsum_buffer *buffer, char *message) {
    (void)message;
    xpu_machine *machine = device;
    if (buffer->bytes)
        memset(segsum_address(buffer), 0, buffer->bytes);
    machine->costs.nanoseconds += (double)machine->model.launch_ns;
    charge_at_full_bandwidth(machine, buffer->bytes);
    return SEGSUM_OK;
}

/* Each row that a bag gathers is a copy of its own, which takes at least a burst. */
static size_t gathered_bytes(const xpu_model *model, const segsum_call *call) {
    const size_t row = (size_t)call->width * segsum_element_size(call->dtype);
    const size_t burst = (size_t)model->burst_bytes;
    return (size_t)call->gather_count * (row > burst ? row : burst) + call->gather->bytes +
           call->weights->bytes;
}

static segsum_status read_probe(void *device, const segsum_call *call, char *message) {
    (void)message;
    xpu_machine *machine = device;
    const size_t terms =
        call->kernel == SEGSUM_BAG ? gathered_bytes(&machine->model, call) : call->values->bytes;
    charge_at_full_bandwidth(machine, terms + call->indices->bytes + call->output->bytes);
    return SEGSUM_OK;
}

/* The machine has no cache, so every run is already cold. */
static segsum_status flush_cache(void *device, char *message) {
    (void)device, (void)message;
    return SEGSUM_OK;
}

/* Launches are over when they return. This reports a fault whose status run() has dropped. */
static segsum_status synchronise(void *device, char *message) {
    const xpu_machine *machine = device;
    return machine->has_faulted ? SEGSUM_FAIL(message, SEGSUM_DEVICE_FAULT, "%s", machine->fault)
                                : SEGSUM_OK;
}

static segsum_status start_timer(void *device, char *message) {
    (void)message;
    ((xpu_machine *)device)->costs = (xpu_costs){0};
    return SEGSUM_OK;
}

static segsum_status stop_timer(void *device, double *seconds, char *message) {
    xpu_machine *machine = device;
    machine->timed_costs = machine->costs;
    *seconds = machine->costs.nanoseconds / 1e9;
    return synchronise(device, message);
}

static const char *const counter_names[] = {"modelled_bytes_copied", "modelled_local_peak_bytes",
                                            "modelled_load_imbalance", NULL};

static double read_counter(void *device, size_t index) {
    const xpu_costs *costs = &((const xpu_machine *)device)->timed_costs;
    const double counters[] = {
        (double)costs->bytes_copied,
        (double)costs->local_peak,
        costs->mean_core_cycles > 0 ? costs->slowest_core_cycles / costs->mean_core_cycles : 1,
    };
    return counters[index];
}

const segsum_plugin *segsum_xpu_plugin(segsum_plugin *plugin) {
    /* A table that one thread is already using must not be written to for another. */
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    if (plugin->open != open_machine) {
        plugin->clock = SEGSUM_CLOCK_MODELLED;
        plugin->open = open_machine;
        plugin->close = close_machine;
        plugin->synchronise = synchronise;
        plugin->allocate = allocate;
        plugin->release = release;
        plugin->upload = upload;
        plugin->download = download;
        plugin->zero = zero;
        plugin->start_timer = start_timer;
        plugin->stop_timer = stop_timer;
        plugin->read_probe = read_probe;
        plugin->flush_cache = flush_cache;
        plugin->counter_names = counter_names;
        plugin->read_counter = read_counter;
    }
    pthread_mutex_unlock(&lock);
    return plugin;
}
