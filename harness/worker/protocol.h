/* What segsum and a worker say to each other: one order, one reply. Both come from the same build,
 * so the structs travel as they are. */
#ifndef HARNESS_WORKER_PROTOCOL_H
#define HARNESS_WORKER_PROTOCOL_H

#include "base/message.h"
#include "core/claims.h"
#include "core/operators.h"

#include <limits.h>
#include <sched.h>

static_assert(MESSAGE_SIZE == SEGSUM_MESSAGE_SIZE, "one buffer takes messages of both");

/* Above the descriptors that shells and debuggers use for their own ends. */
enum { WORKER_CHANNEL = 47 };

/* In a worker's environment: the OpenMP runtime whose threads it is to bind. */
#define OPENMP_RUNTIME_VARIABLE "SEGSUM_BOUND_OPENMP"

enum { SHARED_TENSORS = INPUT_COUNT + 1 }; /* and the output */
enum { MAX_OPTIONS = 32, MAX_COUNTERS = 24, MAX_WITNESSES = 16, COSTS_SIZE = 1024 };

/* The first is small and finite, so that a sum added to it shows; the second is NaN, or -1. */
enum { FIRST_POISON = 0x3B, SECOND_POISON = 0xFF };

/* The bytes that fill the buffers which a kernel writes, before a call. */
enum { LEAVE_AS_IT_IS = -1 };
typedef struct {
    int output, workspace;
    bool has_same_inputs; /* as the last call, so the worker need not look for changes */
} call_filling;

static inline call_filling poison_with(uint8_t byte) {
    return (call_filling){byte, byte};
}

typedef enum {
    PLACE_SHARED,   /* no traps: the shared pages themselves, or plain device allocations */
    PLACE_AT_END,   /* a guard page right after each buffer; on a device, guard zones around it */
    PLACE_AT_FRONT, /* a guard page right before it; on a device, an allocation of its exact size */
    PLACE_UNALIGNED, /* aligned as the claim asks, and no further */
    PLACE_HOLLOW, /* as PLACE_SHARED, for hollow values: only their ends are copied or compared */
} placement;

typedef struct {
    int64_t count;
    bool probe; /* time the device's probe in place of the kernel */
    bool cold;  /* empty the caches before each call */
    int witness_count;
    /* Elements of the output that are poisoned before the calls, and read the moment they end. */
    int64_t witnesses[MAX_WITNESSES];
    int64_t changed_value; /* the one that is new since the last calls, or -1 */
} timed_calls;

typedef struct {
    enum {
        ORDER_OPEN,
        ORDER_LOAD,   /* set up a plan on the tensors whose descriptors come with the order */
        ORDER_RUN,    /* copy the inputs in, poison, make one call, look at the traps, copy out */
        ORDER_TIME,   /* make calls on what the last ORDER_RUN copied in */
        ORDER_FETCH,  /* copy out what the timed calls wrote */
        ORDER_UNLOAD, /* give the memory back */
        ORDER_LIST_CODE, /* follow the reply with the path of each file of code, then an empty one
                          */
    } kind;
    union {
        struct {
            int32_t device_index, thread_count;
            size_t option_count;
            char options[SEGSUM_MESSAGE_SIZE]; /* key, value, key..., each ending in NUL */
        } open;
        struct {
            call_plan plan;
            placement where;
            size_t max_workspace;
            bool interrupts_threads;
            uint32_t aligned_roles;
            bool keeps_pages; /* for the next load, which a check soon sends */
            size_t bytes[SHARED_TENSORS];
        } load;
        call_filling run;
        timed_calls time;
    };
} worker_order;

typedef struct {
    segsum_status status;
    int shortage; /* an errno, if the worker's own preparations ran out of memory or descriptors */
    enum { TRAPS_INTACT, TRAP_SPRUNG, TRAP_FATAL } traps; /* fatal: the worker is dying */
    size_t touched_bytes;   /* under PLACE_HOLLOW: about how much new memory was used since the load
                               began */
    double seconds;         /* of all the timed calls, by the plugin's timer if it has one */
    double host_seconds;    /* the same by the host's clock */
    double enqueue_seconds; /* the part of that until the last run() returned */
    double upload_seconds, download_seconds;
    uint64_t witnessed[MAX_WITNESSES]; /* each holds an element in its first bytes */
    double counters[MAX_COUNTERS];
    segsum_simulation simulation;
    uint32_t judged;        /* see base/judged.h */
    char costs[COSTS_SIZE]; /* where the time went, if the plugin can say */
    char message[SEGSUM_MESSAGE_SIZE];
} worker_reply;

/* Follows the reply to ORDER_OPEN. Filled in as far as the opening got. */
typedef struct {
    char name[SEGSUM_NAME_SIZE], description[SEGSUM_NAME_SIZE];
    char device[SEGSUM_NAME_SIZE], driver[SEGSUM_NAME_SIZE], configuration[SEGSUM_NAME_SIZE];
    char openmp_runtime[PATH_MAX]; /* that the plugin is linked with, if any */
    cpu_set_t cpus;                /* that the worker was given */
    int32_t device_count, thread_count, max_threads;
    uint32_t clock;
    segsum_device_kind kind;
    size_t cache_bytes;
    bool has_own_memory, has_probe, has_timer, can_flush, binds_openmp;
    int counter_count;
    char counter_names[MAX_COUNTERS][64];
    claim_list claims;
} plugin_facts;

/* One packet. `descriptors` is NULL, or SHARED_TENSORS long; they arrive as -1 if the receiver has
 * no room for them. Both return false once the other side is gone. */
bool channel_send(int channel, const void *packet, size_t bytes, const int *descriptors);
bool channel_receive(int channel, void *packet, size_t bytes, int *descriptors);

#endif
