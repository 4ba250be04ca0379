/* An implementation as segsum sees it: a plugin in a worker process, which is replaced whenever it
 * crashes, hangs or faults. segsum itself loads no plugin. */
#ifndef HARNESS_IMPLEMENTATION_H
#define HARNESS_IMPLEMENTATION_H

#include "harness/loaded_code.h"
#include "harness/problem.h"
#include "harness/process.h"
#include "harness/worker/protocol.h"
#include "reports/run_context.h"
#include "reports/verdict.h"

#include <limits.h>

typedef enum {
    FOR_CHECKING, /* threads float, and sleep when idle */
    FOR_TIMING,   /* OpenMP threads are bound to cores, and all are paused between orders */
} worker_purpose;

typedef struct {
    const char *worker_program;
    const char *python_worker;    /* the archive that an interpreter runs in its place */
    const char *simulator_folder; /* if Python plugins are to have the simulator for a GPU */
    const char *wrap;             /* a command to start the worker under, or NULL */
    worker_purpose purpose;
    double timeout; /* seconds for one order; 0: the default, which grows with the case */
    int32_t device_index, thread_count;
    int32_t thread_limit;       /* for OMP_THREAD_LIMIT; 0: the environment's */
    const char *const *options; /* KEY=VALUE */
    size_t option_count;
} worker_settings;

/* The last value that is given for the key, or NULL. */
const char *worker_option(const worker_settings *settings, const char *key);

typedef struct {
    const worker_settings *settings;
    const char *argument;           /* what --impl takes to mean it */
    bool named;                     /* by the user, who then expects it to run */
    bool needs_device_alone;        /* it opens only while no other worker has the device */
    const char *const *environment; /* NAME=VALUE, for its workers only */
    size_t environment_count;
    const char *folder;         /* where its workers run, or NULL for segsum's own folder */
    loaded_code *code;          /* where to note what its workers load, or NULL */
    const char *known_findings; /* as a simulator reads them, or NULL */
    policy_record *policy;      /* where to note those that it meets, or NULL */
    char path[PATH_MAX];
    char name[SEGSUM_NAME_SIZE];

    /* From implementation_start(): */
    plugin_facts facts;
    verdict opening; /* a skip if the plugin refused; then `refusal` says how */
    segsum_status refusal;
    char opening_message[SEGSUM_MESSAGE_SIZE];
    double opening_seconds;
    const implementation_record *record; /* how results describe it; its owner's to set */

    child_process worker;
    bool is_launched; /* and not yet opened */
    size_t loaded_bytes;
    int timeout_count;
    uint64_t launch_count, operator_count; /* as a simulator has told of them */
    uint8_t met_findings[SEGSUM_MAX_KNOWN_FINDINGS];
} implementation;

/* Whether it is a Python plugin under --simulate. */
bool implementation_is_preloaded(const implementation *impl);

/* Lets a worker load the plugin in the background. implementation_start() must follow. */
void implementation_launch(implementation *impl);
/* Starts a worker and opens the device, unless that is done. */
verdict implementation_start(implementation *impl);
/* Lets the worker close its device and exit. Fails if it does not do so cleanly. */
verdict implementation_stop(implementation *impl, char *message);

/* The same implementation without a worker, for another thread: it shares nothing that its workers
 * change. `code` is where it notes what they load, if the original does. */
implementation implementation_twin(const implementation *impl, loaded_code *code);
/* Adds what a twin's workers have loaded, launched and met. */
void implementation_absorb(implementation *impl, const implementation *twin);

/* The orders. Each passes if the plugin answers SEGSUM_OK and springs no trap; otherwise
 * reply->message says what happened, and reply->status is whatever the plugin did answer. */

typedef struct {
    const sum_problem *problem;
    const call_plan *plan;
    const shared_tensor *output;
    placement where;
    size_t max_workspace;    /* 0: no limit */
    bool interrupts_threads; /* interrupt its threads during calls, to bring out races */
    uint32_t aligned_roles;  /* a bit for each buffer that PLACE_UNALIGNED leaves fully aligned */
} load_request;

/* Starts a worker if need be. The worker sees later changes to the tensors' elements. */
verdict implementation_load(implementation *impl, const load_request *wanted, worker_reply *reply);
verdict implementation_run(implementation *impl, call_filling filling, worker_reply *reply);
verdict implementation_time(implementation *impl, const timed_calls *calls, worker_reply *reply);
verdict implementation_fetch(implementation *impl, worker_reply *reply);
/* Does nothing if the worker is gone. */
verdict implementation_unload(implementation *impl, worker_reply *reply);

/* The seconds that a call on so many bytes is given, were it not under --wrap. */
double implementation_patience(const implementation *impl, size_t bytes);

/* How its threads are tied to cores, for the record. */
const char *implementation_binding(const implementation *impl);

/* Adds whatever the plugin has printed since the last load to the message of a failure. */
void implementation_append_printed(const implementation *impl, char *message);

/* Hangs are slow to find, so only a few are waited for. */
enum { MAX_TIMEOUTS = 3 };
static inline bool implementation_is_given_up(const implementation *impl) {
    return impl->timeout_count >= MAX_TIMEOUTS || verdict_is_failure(impl->opening);
}

static inline bool implementation_takes_cases(const implementation *impl) {
    return impl->opening == VERDICT_PASS && !implementation_is_given_up(impl);
}

#endif
