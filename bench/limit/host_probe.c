#include "bench/limit/host_probe.h"

#include "base/clock.h"
#include "base/list.h"
#include "harness/worker/cache_flush.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/param.h>

/* Each style is tried this often, on at least this many bytes. */
enum { STYLE_TRIALS = 3, TRIAL_BYTES = 16 << 20 };
/* Past these, one thread cannot win, and how the output is stored begins to matter. */
enum { MOST_BYTES_FOR_ONE = 16 << 20, LEAST_STREAMED_BYTES = 1 << 20 };

typedef struct {
    const probe_target *target;
    stream_style style;
    int64_t call_count;
    atomic_int size; /* 0 until all have been started */
    atomic_llong arrivals;
} team;

/* A kernel's threads meet after every call, so the probe's do too. They spin, as OpenMP's do: one
 * that yielded would hand a busy neighbour a whole time slice. */
static void meet(team *all, long long *meeting_count) {
    const int size = atomic_load_explicit(&all->size, memory_order_relaxed);
    if (size == 1)
        return;
    atomic_fetch_add(&all->arrivals, 1);
    ++*meeting_count;
    while (atomic_load(&all->arrivals) < *meeting_count * size)
        continue;
}

static size_t whole_lines(double bytes) {
    return (size_t)bytes / LINE_BYTES * LINE_BYTES;
}

/* A member reads its share of each input in turn, and writes as much of the output beside it. */
static void share_out(const probe_target *target, int member, int size,
                      stream_task tasks[INPUT_COUNT]) {
    double all_inputs = 0;
    for (int role = 0; role < INPUT_COUNT; role++)
        all_inputs += (double)target->input_bytes[role];
    const size_t own_output = whole_lines((double)target->output_bytes / size);
    char *output = target->output + member * own_output;
    for (int role = 0; role < INPUT_COUNT; role++) {
        const double bytes = (double)target->input_bytes[role];
        const double weight = all_inputs > 0 ? bytes / all_inputs : role == 0;
        const size_t own_input = whole_lines(bytes / size);
        tasks[role] = (stream_task){own_input ? target->inputs[role] + member * own_input : NULL,
                                    output, own_input, whole_lines((double)own_output * weight)};
        output += tasks[role].output_bytes;
    }
}

static void flush_share(const stream_task tasks[INPUT_COUNT]) {
    for (int role = 0; role < INPUT_COUNT; role++) {
        flush_from_caches(tasks[role].input, tasks[role].input_bytes);
        flush_from_caches(tasks[role].output, tasks[role].output_bytes);
    }
}

/* With a thread for every CPU, each gets its own. Fewer are better placed by the system, which
 * knows which CPUs share a core. */
static cpu_set_t place_of(const cpu_set_t *cpus, int member, int size) {
    cpu_set_t own = *cpus;
    for (int cpu = 0, rank = 0; cpu < CPU_SETSIZE && size == CPU_COUNT(cpus); cpu++)
        if (CPU_ISSET(cpu, cpus) && rank++ != member)
            CPU_CLR(cpu, &own);
    return own;
}

static double take_part(team *all, int member) {
    const probe_target *target = all->target;
    stream_task tasks[INPUT_COUNT];
    share_out(target, member, all->size, tasks);
    const int64_t calls_a_span = target->cold ? 1 : all->call_count;
    long long meeting_count = 0;
    double seconds = 0;
    for (int64_t done = 0; done < all->call_count; done += calls_a_span) {
        if (target->cold)
            flush_share(tasks);
        meet(all, &meeting_count);
        const double start = clock_seconds();
        for (int64_t call = 0; call < calls_a_span; call++) {
            for (int role = 0; role < INPUT_COUNT; role++)
                if (tasks[role].input_bytes || tasks[role].output_bytes)
                    stream_through(tasks[role], all->style);
            meet(all, &meeting_count);
        }
        seconds += clock_seconds() - start;
    }
    return seconds;
}

typedef struct {
    team *all;
    int member;
    pthread_t thread;
} follower;

static void *follow(void *context) {
    const follower *own = context;
    while (atomic_load(&own->all->size) == 0)
        continue;
    take_part(own->all, own->member);
    return NULL;
}

static bool start_follower(follower *own, int size) {
    const cpu_set_t place = place_of(own->all->target->cpus, own->member, size);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setaffinity_np(&attributes, sizeof place, &place);
    const bool started = pthread_create(&own->thread, &attributes, follow, own) == 0;
    pthread_attr_destroy(&attributes);
    return started;
}

double host_probe_time(const probe_target *target, probe_style style, int64_t call_count) {
    cpu_set_t allowed = {0}, place = place_of(target->cpus, 0, style.thread_count);
    sched_getaffinity(0, sizeof allowed, &allowed);
    sched_setaffinity(0, sizeof place, &place);
    team all = {target, style.stream, call_count};
    follower *followers = must(calloc((size_t)style.thread_count, sizeof *followers));
    int follower_count = 0;
    for (; follower_count + 1 < style.thread_count; follower_count++) {
        followers[follower_count] = (follower){&all, follower_count + 1};
        if (!start_follower(&followers[follower_count], style.thread_count))
            break;
    }
    atomic_store(&all.size, follower_count + 1);
    const double seconds = take_part(&all, 0);
    sched_setaffinity(0, sizeof allowed, &allowed);
    for (int i = 0; i < follower_count; i++)
        pthread_join(followers[i].thread, NULL);
    free(followers);
    return seconds;
}

static bool is_worth_trying(const probe_target *target, size_t bytes, probe_style style,
                            int thread_count) {
    return (style.thread_count == thread_count || bytes <= MOST_BYTES_FOR_ONE) &&
           (!style.stream.stores_past_caches || target->output_bytes >= LEAST_STREAMED_BYTES ||
            target->cold);
}

double host_probe_tune(const probe_target *target, int thread_count, probe_style *best) {
    static const stream_style styles[] = {
        {1, false, false}, {4, false, false}, {1, true, false}, {4, true, false},
        {1, false, true},  {4, false, true},  {1, true, true},  {4, true, true},
    };
    if (CPU_COUNT(target->cpus) > 0)
        thread_count = MIN(thread_count, CPU_COUNT(target->cpus));
    size_t bytes = target->output_bytes;
    for (int role = 0; role < INPUT_COUNT; role++)
        bytes += target->input_bytes[role];
    const int64_t call_count = target->cold ? 1 : 1 + (int64_t)(TRIAL_BYTES / MAX(bytes, 4096));
    const size_t style_count = COUNT_OF(styles) * (thread_count > 1 ? 2 : 1);
    double best_seconds = INFINITY;
    for (size_t trial = 0; trial < STYLE_TRIALS * style_count; trial++) {
        const probe_style style = {trial % style_count < COUNT_OF(styles) ? thread_count : 1,
                                   styles[trial % COUNT_OF(styles)]};
        if (!is_worth_trying(target, bytes, style, thread_count))
            continue;
        const double seconds = host_probe_time(target, style, call_count) / (double)call_count;
        if (seconds < best_seconds)
            *best = style, best_seconds = seconds;
    }
    return best_seconds;
}
