#include "harness/implementation.h"

#include "base/clock.h"
#include "base/early_end.h"
#include "base/list.h"
#include "base/signal_name.h"
#include "base/text.h"
#include "core/plugin_file.h"
#include "harness/simulated_process.h"
#include "simulator/known_findings.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const double default_timeout = 30, bytes_a_second_of_grace = 16 << 20;
/* Importing a plugin may build its extension for the simulator. */
static const double building_timeout = 600;

const char *worker_option(const worker_settings *settings, const char *key) {
    return setting_value(settings->options, settings->option_count, key, NULL);
}

bool implementation_is_preloaded(const implementation *impl) {
    return impl->settings->simulator_folder && plugin_is_python(impl->path);
}

double implementation_patience(const implementation *impl, size_t bytes) {
    const double chosen = impl->settings->timeout;
    return chosen > 0 ? chosen : default_timeout + floor((double)bytes / bytes_a_second_of_grace);
}

static double patience(const implementation *impl) {
    const bool may_be_debugged = impl->settings->wrap && impl->settings->timeout == 0;
    return may_be_debugged ? INFINITY : implementation_patience(impl, impl->loaded_bytes);
}

static void describe_ending(int status, const char *when, char *message) {
    if (WIFSIGNALED(status))
        snprintf(message, SEGSUM_MESSAGE_SIZE, "the worker was killed by %s (%s) %s",
                 signal_name(WTERMSIG(status)), strsignal(WTERMSIG(status)), when);
    else
        snprintf(message, SEGSUM_MESSAGE_SIZE, "the worker exited with status %d %s",
                 WEXITSTATUS(status), when);
}

static const char *const occasions[] = {
    [ORDER_OPEN] = "while loading and opening the plugin",
    [ORDER_LOAD] = "while setting up the buffers",
    [ORDER_RUN] = "during the call",
    [ORDER_TIME] = "during the timed calls",
    [ORDER_FETCH] = "while downloading the output",
    [ORDER_UNLOAD] = "while releasing the buffers",
    [ORDER_LIST_CODE] = "between calls",
};

/* Passes if the worker answers at all, and lives. */
static verdict exchange(implementation *impl, const worker_order *order, const int *descriptors,
                        worker_reply *reply) {
    child_process *worker = &impl->worker;
    *reply = (worker_reply){0};
    process_resume(worker);
    channel_send(worker->channel, order, sizeof *order, descriptors);
    const bool may_build = order->kind == ORDER_OPEN && implementation_is_preloaded(impl);
    const double seconds = fmax(patience(impl), may_build ? building_timeout : 0);
    if (!process_await(worker, seconds)) {
        process_end(worker, 0);
        impl->timeout_count++;
        snprintf(reply->message, sizeof reply->message, "no answer within %g s %s", seconds,
                 occasions[order->kind]);
        return VERDICT_TIMEOUT;
    }
    if (!channel_receive(worker->channel, reply, sizeof *reply, NULL)) {
        *reply = (worker_reply){0};
        describe_ending(process_end(worker, patience(impl)), occasions[order->kind],
                        reply->message);
        return VERDICT_CRASH;
    }
    reply->message[sizeof reply->message - 1] = '\0';
    if (reply->traps != TRAP_FATAL)
        return VERDICT_PASS;
    process_end(worker, patience(impl));
    return VERDICT_CRASH;
}

const char *implementation_binding(const implementation *impl) {
    if (!impl->facts.binds_openmp)
        return "none";
    if (getenv("OMP_PROC_BIND") || getenv("OMP_PLACES"))
        return "as OMP_PROC_BIND and OMP_PLACES say";
    return "OpenMP's spread over cores, others none";
}

static const char *python_program(const implementation *impl) {
    static const char name[] = "SEGSUM_PYTHON";
    const char *chosen =
        setting_value(impl->environment, impl->environment_count, name, getenv(name));
    return chosen && *chosen ? chosen : "python3";
}

/* The runtime whose threads the next worker is to bind, or "". A C plugin's is known once a worker
 * has loaded it. Python's libraries mostly share the one that GCC brings. */
static const char *runtime_to_bind(const implementation *impl) {
    if (impl->settings->purpose != FOR_TIMING || impl->settings->wrap)
        return "";
    return plugin_is_python(impl->path) ? "libgomp.so.1" : impl->facts.openmp_runtime;
}

/* A program's relative path starts in our folder, wherever the worker runs. This is what to put
 * before it. */
static char *way_to(const implementation *impl, const char *program) {
    const bool is_relative = *program != '/' && strchr(program, '/');
    char ours[PATH_MAX];
    return is_relative && impl->folder && getcwd(ours, sizeof ours) ? format_text("%s/", ours)
                                                                    : must(strdup(""));
}

/* Only a first word that the shell takes as it stands is known to be a path. */
static char *wrapping_script(const implementation *impl) {
    const char *wrap = impl->settings->wrap;
    char *first = must(strndup(wrap, strcspn(wrap, " \t=$~`'\"\\"))), *way = way_to(impl, first);
    growing_text script;
    FILE *stream = text_begin(&script);
    fputs("exec env", stream);
    if (*way)
        write_shell_word(stream, way);
    fprintf(stream, "%s%s \"$@\"", *way ? "" : " ", wrap);
    free(way);
    free(first);
    return text_end(&script);
}

static char bytecode_variable[64];

static void make_bytecode_store(void) {
    snprintf(bytecode_variable, sizeof bytecode_variable, "SEGSUM_BYTECODE=/proc/%d/fd/%d",
             getpid(), memfd_create("segsum-bytecode", MFD_CLOEXEC));
}

/* Where all Python workers keep the modules that they compile (segsum_host/bytecode.py). */
static const char *bytecode_setting(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_bytecode_store);
    return bytecode_variable;
}

static void spawn(implementation *impl) {
    const worker_settings *settings = impl->settings;
    char threads[32], limit[32], runtime[sizeof OPENMP_RUNTIME_VARIABLE + PATH_MAX];
    snprintf(threads, sizeof threads, "OMP_NUM_THREADS=%d", settings->thread_count);
    snprintf(limit, sizeof limit, "OMP_THREAD_LIMIT=%d", settings->thread_limit);
    snprintf(runtime, sizeof runtime, OPENMP_RUNTIME_VARIABLE "=%s", runtime_to_bind(impl));
    const char *environment[8 + SIMULATION_SETTINGS + MAX_OPTIONS] = {
        threads, *runtime_to_bind(impl) ? runtime : "OMP_WAIT_POLICY=passive"};
    size_t count = count_texts(environment);
    if (settings->thread_limit)
        environment[count++] = limit;
    /* Awake between calls, yet soon out of the way of a library's own pool. */
    if (*runtime_to_bind(impl) && plugin_is_python(impl->path))
        environment[count++] = "GOMP_SPINCOUNT=10000";
    for (size_t i = 0; i < impl->environment_count; i++)
        environment[count++] = impl->environment[i];
    /* Always set, so that nothing but a policy file lets a finding pass. */
    char *known = format_text(KNOWN_FINDINGS_VARIABLE "=%s",
                              impl->known_findings ? impl->known_findings : "");
    environment[count++] = known;
    if (plugin_is_python(impl->path))
        environment[count++] = bytecode_setting();
    if (plugin_is_python(impl->path))
        environment[count++] =
            settings->purpose == FOR_TIMING ? "SEGSUM_TIMING=1" : "SEGSUM_TIMING=";
    char *simulation[SIMULATION_SETTINGS] = {0};
    if (implementation_is_preloaded(impl))
        simulation_settings(settings->simulator_folder, worker_option(settings, "gpu"), "",
                            impl->environment, impl->environment_count, simulation);
    memcpy(environment + count, simulation, sizeof simulation);

    const bool is_python = plugin_is_python(impl->path);
    const char *named = is_python ? python_program(impl) : settings->worker_program;
    char *way = way_to(impl, named), *program = format_text("%s%s", way, named);
    char *script = settings->wrap ? wrapping_script(impl) : NULL;
    const char *wrapped[10] = {"sh", "-c", script, "sh"}, **worker = wrapped + 4, **next = worker;
    *next++ = program;
    if (is_python) {
        *next++ = "-u";
        *next++ = settings->python_worker;
    }
    if (*simulation)
        *next++ = "--simulate";
    *next = impl->path;
    process_start(&impl->worker, script ? wrapped : worker, environment, impl->folder,
                  script != NULL);
    free(script);
    free(program);
    free(way);
    free(known);
    for (size_t i = 0; i < SIMULATION_SETTINGS; i++)
        free(simulation[i]);
}

/* The command line has checked that the options fit. */
static worker_order opening_order(const worker_settings *settings) {
    worker_order order = {ORDER_OPEN, .open = {settings->device_index, settings->thread_count,
                                               settings->option_count}};
    char *text = order.open.options;
    for (size_t i = 0; i < settings->option_count; i++) {
        char *end = stpcpy(text, settings->options[i]);
        text[strcspn(text, "=")] = '\0';
        text = end + 1;
    }
    return order;
}

/* The fault is in how segsum was set up or called, and not in the plugin. */
static void explain_no_worker(const implementation *impl, char *message) {
    const worker_settings *settings = impl->settings;
    if (settings->wrap)
        snprintf(message, SEGSUM_MESSAGE_SIZE, "cannot run a worker under --wrap '%s'",
                 settings->wrap);
    else if (plugin_is_python(impl->path))
        snprintf(message, SEGSUM_MESSAGE_SIZE,
                 "cannot run %s; set SEGSUM_PYTHON to a Python 3 that has NumPy",
                 python_program(impl));
    else
        snprintf(message, SEGSUM_MESSAGE_SIZE, "cannot run %s", settings->worker_program);
    implementation_append_printed(impl, message);
}

static verdict note_code(implementation *impl, worker_reply *reply) {
    if (!impl->code)
        return VERDICT_PASS;
    const verdict answer = exchange(impl, &(worker_order){ORDER_LIST_CODE}, NULL, reply);
    char path[PATH_MAX];
    while (answer == VERDICT_PASS && process_await(&impl->worker, patience(impl)) &&
           channel_receive(impl->worker.channel, path, sizeof path, NULL) && *path) {
        /* The loader keeps a relative path as it was given, from the worker's folder. */
        char *ours = *path != '/' && impl->folder ? format_text("%s/%s", impl->folder, path) : NULL;
        loaded_code_note(impl->code, ours ? ours : path);
        free(ours);
    }
    return answer;
}

static verdict open_in_worker(implementation *impl, worker_reply *reply) {
    if (!impl->is_launched)
        spawn(impl);
    impl->is_launched = false;
    const worker_order order = opening_order(impl->settings);
    const verdict answer = exchange(impl, &order, NULL, reply);
    if (impl->worker.could_not_run) {
        reply->status = SEGSUM_UNAVAILABLE;
        explain_no_worker(impl, reply->message);
        return VERDICT_SKIP;
    }
    if (answer != VERDICT_PASS)
        return answer;
    channel_receive(impl->worker.channel, &impl->facts, sizeof impl->facts, NULL);
    if (reply->status == SEGSUM_OK)
        return note_code(impl, reply);
    process_end(&impl->worker, patience(impl));
    if (!*reply->message)
        snprintf(reply->message, sizeof reply->message, "%s", segsum_status_name(reply->status));
    return VERDICT_SKIP;
}

void implementation_launch(implementation *impl) {
    if (impl->worker.pid)
        return;
    spawn(impl);
    impl->is_launched = true;
}

verdict implementation_start(implementation *impl) {
    if (impl->worker.pid && !impl->is_launched)
        return VERDICT_PASS;
    worker_reply reply;
    const double start = clock_seconds();
    impl->loaded_bytes = 0;
    const bool knew_runtime = *runtime_to_bind(impl);
    /* It may be the very file that no longer loads. */
    if (impl->code && impl->code->count > 0)
        loaded_code_note(impl->code, impl->path);
    impl->opening = open_in_worker(impl, &reply);
    /* Threads are bound before the plugin is loaded, so one that turns out to use OpenMP starts
     * again. */
    if (impl->opening == VERDICT_PASS && !knew_runtime && *runtime_to_bind(impl)) {
        process_end(&impl->worker, patience(impl));
        impl->opening = open_in_worker(impl, &reply);
    }
    impl->opening_seconds = clock_seconds() - start;
    impl->refusal = reply.status;
    memcpy(impl->opening_message, reply.message, sizeof reply.message);
    return impl->opening;
}

verdict implementation_stop(implementation *impl, char *message) {
    if (!impl->worker.pid)
        return VERDICT_PASS;
    process_forget_printed(&impl->worker);
    worker_reply reply;
    const verdict listing = note_code(impl, &reply); /* calls may have loaded more */
    if (listing != VERDICT_PASS) {
        snprintf(message, SEGSUM_MESSAGE_SIZE, "%s", reply.message);
        return listing;
    }
    const int status = process_end(&impl->worker, patience(impl));
    if (status == 0)
        return VERDICT_PASS;
    if (impl->worker.had_to_be_killed) {
        snprintf(message, SEGSUM_MESSAGE_SIZE, "no exit within %g s while closing the plugin",
                 patience(impl));
        return VERDICT_TIMEOUT;
    }
    describe_ending(status, "while closing the plugin", message);
    return VERDICT_CRASH;
}

implementation implementation_twin(const implementation *impl, loaded_code *code) {
    implementation twin = *impl;
    twin.worker = (child_process){0};
    twin.code = impl->code ? code : NULL;
    twin.policy = NULL;
    twin.launch_count = twin.operator_count = 0;
    return twin;
}

void implementation_absorb(implementation *impl, const implementation *twin) {
    for (size_t i = 0; twin->code && i < twin->code->count; i++)
        loaded_code_note(impl->code, twin->code->files[i].path);
    if (impl->policy)
        policy_note_findings(impl->policy, impl->record->name, twin->met_findings);
    impl->launch_count += twin->launch_count;
    impl->operator_count += twin->operator_count;
}

static void explain_status(worker_reply *reply) {
    if (!*reply->message)
        snprintf(reply->message, sizeof reply->message, "it gave no reason");
    if (reply->status == SEGSUM_INVALID_INDEX)
        snprintf(reply->message, sizeof reply->message, "refused valid indices as invalid");
    else if (reply->status == SEGSUM_UNSUPPORTED)
        fail_in(reply->message, "declined a call that it claims");
    else if (reply->status != SEGSUM_BAD_PLUGIN) /* a Python exception, which explains itself */
        fail_in(reply->message, "answered %s (status %d)", segsum_status_name(reply->status),
                reply->status);
}

static verdict command(implementation *impl, const worker_order *order, const int *descriptors,
                       worker_reply *reply) {
    verdict answer = exchange(impl, order, descriptors, reply);
    /* Earlier cases may have left this worker less room than a fresh one has. */
    if (answer == VERDICT_PASS && reply->shortage && order->kind == ORDER_LOAD) {
        process_end(&impl->worker, 0);
        if (open_in_worker(impl, &(worker_reply){0}) == VERDICT_PASS)
            answer = exchange(impl, order, descriptors, reply);
    }
    if (answer == VERDICT_PASS && reply->shortage)
        end_early("the worker of %s: %s: %s%s", impl->name, reply->message,
                  strerror(reply->shortage), advice_on_limit(reply->shortage));
    /* Another worker may be timed next. A debugger would take the pause for its own. */
    if (answer == VERDICT_PASS && impl->settings->purpose == FOR_TIMING && !impl->settings->wrap)
        process_pause(&impl->worker);
    if (impl->policy)
        policy_note_findings(impl->policy, impl->record->name, reply->simulation.met_findings);
    for (size_t i = 0; i < SEGSUM_MAX_KNOWN_FINDINGS; i++)
        impl->met_findings[i] |= reply->simulation.met_findings[i];
    impl->launch_count += reply->simulation.launch_count;
    impl->operator_count += reply->simulation.operator_count;
    /* Only a simulator may plead this: on a real device it would hide a hang. */
    if (reply->status == SEGSUM_TOO_MUCH_WORK && reply->traps != TRAP_SPRUNG &&
        impl->facts.kind == SEGSUM_KIND_SIMULATED) {
        if (!reply->simulation.is_stalled)
            fail_in(reply->message, "too much work to simulate");
        return VERDICT_SKIP;
    }
    if (answer != VERDICT_PASS || (reply->status == SEGSUM_OK && !reply->traps))
        return answer;
    /* After a fault or a stray write, nothing in that process can be trusted. But the
     * simulator stops a kernel before it does harm, and PyTorch takes seconds to start. */
    if (reply->traps ||
        (reply->status == SEGSUM_DEVICE_FAULT && !implementation_is_preloaded(impl)))
        process_end(&impl->worker, patience(impl));
    /* A simulator prints its report too, in case the process ends before it can answer. */
    if (impl->facts.kind == SEGSUM_KIND_SIMULATED)
        process_forget_lines(&impl->worker, reply->message);
    if (!reply->traps)
        explain_status(reply);
    return VERDICT_FAIL;
}

verdict implementation_load(implementation *impl, const load_request *wanted, worker_reply *reply) {
    if (implementation_start(impl) != VERDICT_PASS) {
        impl->opening = impl->opening == VERDICT_SKIP ? VERDICT_FAIL : impl->opening;
        *reply = (worker_reply){0};
        snprintf(reply->message, sizeof reply->message, "%s", impl->opening_message);
        return impl->opening;
    }
    process_forget_printed(&impl->worker);
    const sum_problem *problem = wanted->problem;
    const shared_tensor *output = wanted->output;
    worker_order order = {ORDER_LOAD, .load = {*wanted->plan, wanted->where, wanted->max_workspace,
                                               wanted->interrupts_threads, wanted->aligned_roles,
                                               impl->settings->purpose == FOR_CHECKING}};
    int descriptors[SHARED_TENSORS];
    for (int role = 0; role < SHARED_TENSORS; role++) {
        const shared_tensor *tensor = role < INPUT_COUNT ? &problem->inputs[role] : output;
        order.load.bytes[role] = tensor->bytes;
        /* An input that the operator does not take is never read, so any descriptor will do. */
        descriptors[role] = tensor->view.data ? tensor->descriptor : output->descriptor;
    }
    impl->loaded_bytes = problem_bytes(problem) + output->bytes +
                         (size_t)fmin(plan_gathered_bytes(wanted->plan), 0x1p60);
    return command(impl, &order, descriptors, reply);
}

verdict implementation_run(implementation *impl, call_filling filling, worker_reply *reply) {
    return command(impl, &(worker_order){ORDER_RUN, .run = filling}, NULL, reply);
}

verdict implementation_time(implementation *impl, const timed_calls *calls, worker_reply *reply) {
    const verdict answer = command(impl, &(worker_order){ORDER_TIME, .time = *calls}, NULL, reply);
    if (answer != VERDICT_PASS || (reply->seconds > 0 && isfinite(reply->seconds)))
        return answer;
    snprintf(reply->message, sizeof reply->message, "its timer gave %g seconds", reply->seconds);
    return VERDICT_FAIL;
}

verdict implementation_fetch(implementation *impl, worker_reply *reply) {
    return command(impl, &(worker_order){ORDER_FETCH}, NULL, reply);
}

verdict implementation_unload(implementation *impl, worker_reply *reply) {
    return impl->worker.pid ? command(impl, &(worker_order){ORDER_UNLOAD}, NULL, reply)
                            : VERDICT_PASS;
}

void implementation_append_printed(const implementation *impl, char *message) {
    if (impl->worker.printed_bytes)
        message_append(message, "\nit printed%s:\n%s",
                       impl->worker.printed_bytes == PRINTED_TAIL_BYTES ? ", at the end" : "",
                       impl->worker.printed);
}
