#include "harness/worker/serve.h"

#include "core/error.h"
#include "harness/worker/binding.h"
#include "harness/worker/code_list.h"
#include "harness/worker/guard_pages.h"
#include "harness/worker/loaded_call.h"
#include "harness/worker/simulation.h"
#include "harness/worker/stopwatch.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <unistd.h>

typedef struct {
    plugin_device device;
    plugin_facts facts;
    loaded_call loaded;
    bool output_is_untimed;
} worker_state;

/* From before the plugin was loaded. */
static cpu_set_t given_cpus;
static bool binds_openmp;

void segsum_worker_begin(void) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    fcntl(WORKER_CHANNEL, F_SETFD, FD_CLOEXEC);
    setvbuf(stdout, NULL, _IONBF, 0);
    sched_getaffinity(0, sizeof given_cpus, &given_cpus);
    const char *runtime = getenv(OPENMP_RUNTIME_VARIABLE);
    binds_openmp = runtime && bind_openmp(runtime);
    code_list_begin();
}

static uint32_t judged;

void segsum_worker_note_judged(uint32_t parts) {
    judged |= parts;
}

#define COPY_TEXT(to, from) snprintf(to, sizeof(to), "%.*s", (int)sizeof(to) - 1, from)

static void gather_facts(const plugin_device *device, int32_t thread_count, plugin_facts *facts) {
    const segsum_plugin *plugin = &device->plugin;
    const bool own_memory = device_has_own_memory(device);
    *facts = (plugin_facts){
        .device_count = device->device_count,
        .thread_count =
            plugin->max_threads > 0 ? MIN(plugin->max_threads, thread_count) : thread_count,
        .clock = plugin->clock,
        .cache_bytes = device->info.cache_bytes,
        .has_own_memory = own_memory,
        .has_probe = plugin->read_probe,
        .has_timer = plugin->start_timer,
        .can_flush = !own_memory || plugin->flush_cache,
        .kind = device->info.kind,
        .cpus = given_cpus,
        .binds_openmp = binds_openmp,
        .max_threads = plugin->max_threads,
        .claims = device->claims,
    };
    /* A wrapper has a run() of its own, but hands on the open() of what it wraps. */
    const char *runtime = find_openmp_runtime((void *)plugin->run);
    runtime = runtime ? runtime : find_openmp_runtime((void *)plugin->open);
    COPY_TEXT(facts->openmp_runtime, runtime ? runtime : "");
    COPY_TEXT(facts->name, plugin->name ? plugin->name : "");
    COPY_TEXT(facts->description, plugin->description ? plugin->description : "");
    COPY_TEXT(facts->device, device->info.name);
    COPY_TEXT(facts->driver, device->info.driver);
    COPY_TEXT(facts->configuration, device->info.configuration);
    for (int i = 0; i < MAX_COUNTERS && plugin->counter_names && plugin->counter_names[i]; i++) {
        COPY_TEXT(facts->counter_names[i], plugin->counter_names[i]);
        facts->counter_count++;
    }
}

static segsum_status open_plugin(worker_state *state, const segsum_plugin *table,
                                 const worker_order *order, char *message) {
    segsum_option options[MAX_OPTIONS];
    const char *text = order->open.options;
    for (size_t i = 0; i < order->open.option_count; i++) {
        options[i] = (segsum_option){text, strchr(text, '\0') + 1};
        text = strchr(options[i].value, '\0') + 1;
    }
    const segsum_open_request request = {.struct_size = sizeof request,
                                         .device_index = order->open.device_index,
                                         .thread_count = order->open.thread_count,
                                         .options = options,
                                         .option_count = order->open.option_count,
                                         .option_stride = sizeof *options};
    const segsum_status status = device_open(&state->device, table, &request, message);
    gather_facts(&state->device, request.thread_count, &state->facts);
    return status;
}

static segsum_status time_calls(worker_state *state, const worker_order *order,
                                worker_reply *reply) {
    /* What is fetched afterwards must have been written by a timed call. */
    if (state->output_is_untimed)
        TRY(call_poison(&state->loaded, poison_with(FIRST_POISON), reply->message));
    state->output_is_untimed = false;
    TRY(stopwatch_time(&state->loaded, &order->time, reply));
    for (int i = 0; i < state->facts.counter_count; i++)
        reply->counters[i] = state->device.plugin.read_counter(state->device.handle, (size_t)i);
    if (state->device.plugin.describe_costs) {
        char costs[SEGSUM_MESSAGE_SIZE] = "";
        state->device.plugin.describe_costs(state->device.handle, costs);
        COPY_TEXT(reply->costs, costs);
    }
    return SEGSUM_OK;
}

static segsum_status carry_out(worker_state *state, const worker_order *order,
                               const int *descriptors, worker_reply *reply) {
    loaded_call *loaded = &state->loaded;
    switch (order->kind) {
    case ORDER_LOAD:
        return call_load(loaded, &state->device, order, descriptors, reply->message);
    case ORDER_RUN:
        state->output_is_untimed = true;
        return call_run(loaded, order->run, reply);
    case ORDER_TIME:
        return time_calls(state, order, reply);
    case ORDER_FETCH:
        return executor_download(&loaded->executor, loaded->shared[BUFFER_OUTPUT], reply->message);
    case ORDER_UNLOAD:
        call_unload(loaded);
        return SEGSUM_OK;
    default:
        return SEGSUM_OK;
    }
}

/* Workers that are given one lock file use their device one at a time. So several runs can share a
 * GPU, each verifying on the CPU while another is timed. */
static segsum_status carry_out_in_turn(worker_state *state, const worker_order *order,
                                       const int *descriptors, worker_reply *reply) {
    const char *path = getenv("SEGSUM_WORKER_LOCK");
    if (!path || order->kind == ORDER_LIST_CODE)
        return carry_out(state, order, descriptors, reply);
    const int lock = open(path, O_RDONLY | O_CLOEXEC);
    const segsum_status status =
        lock >= 0 && flock(lock, LOCK_EX) == 0
            ? carry_out(state, order, descriptors, reply)
            : SEGSUM_FAIL(reply->message, SEGSUM_DEVICE_FAULT,
                          "cannot lock SEGSUM_WORKER_LOCK (%s): %s", path, strerror(errno));
    close(lock);
    return status;
}

void segsum_worker_serve(const segsum_plugin *table, const char *failure,
                         module_lister *list_modules) {
    worker_state state = {0};
    worker_order order;
    worker_reply reply = {0};
    if (!channel_receive(WORKER_CHANNEL, &order, sizeof order, NULL))
        return;
    reply.status = failure ? SEGSUM_FAIL(reply.message, SEGSUM_BAD_PLUGIN, "%s", failure)
                           : open_plugin(&state, table, &order, reply.message);
    channel_send(WORKER_CHANNEL, &reply, sizeof reply, NULL);
    channel_send(WORKER_CHANNEL, &state.facts, sizeof state.facts, NULL);
    if (reply.status != SEGSUM_OK)
        return;

    watch_guard_pages(WORKER_CHANNEL);
    watch_for_exit(&state.device);
    int descriptors[SHARED_TENSORS];
    while (channel_receive(WORKER_CHANNEL, &order, sizeof order, descriptors)) {
        reply = (worker_reply){0};
        reply.status = carry_out_in_turn(&state, &order, descriptors, &reply);
        reply.judged = judged;
        judged = 0;
        reply.shortage = state.loaded.shortage;
        read_simulation(&state.device, &reply);
        channel_send(WORKER_CHANNEL, &reply, sizeof reply, NULL);
        if (order.kind == ORDER_LIST_CODE)
            code_list_send(WORKER_CHANNEL, list_modules);
    }
    watch_for_exit(NULL);
    call_unload(&state.loaded);
    device_close(&state.device);
}
