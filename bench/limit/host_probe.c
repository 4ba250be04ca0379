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
/* On more bytes than that, trials are costly and one stall matters less. So a style that has taken
 * this many times as long as the best is then not tried again. */
static const double hopeless = 1.3;
/* Past these, one thread cannot win, and how the output is stored begins to matter. */
enum { MOST_BYTES_FOR_ONE = 16 << 20, LEAST_STREAMED_BYTES = 1 << 20 };

typedef struct {
    const probe_target *target;
    probe_style style;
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

/* What one member does in a pass. */
typedef struct {
    stream_task streams[INPUT_COUNT];
    indexed_task rows;
    char *table;
} share;

/* Following the indices reads them and the values, and a scatter has no more to do. */
static size_t streamed_bytes(const probe_target *target, input_role role) {
    const bool is_followed = target->tables || role == INPUT_VALUES || role == INPUT_GATHER;
    return target->followed && is_followed ? 0 : target->input_bytes[role];
}

/* A member reads its share of each input in turn, and writes as much of the output beside it. */
static share share_out(const probe_target *target, probe_style style, int member, int size) {
    share own = {0};
    if (target->followed) {
        const int64_t count = target->followed->shape[0];
        own.rows =
            (indexed_task){target->followed, count * member / size, count * (member + 1) / size,
                           target->inputs[INPUT_VALUES], target->row_bytes};
    }
    if (target->tables) {
        const int table = style.shares_table ? 0 : member % target->tables->count;
        own.table = target->tables->memory + table * target->tables->bytes_each;
        return own;
    }
    double all_inputs = 0;
    for (input_role role = 0; role < INPUT_COUNT; role++)
        all_inputs += (double)streamed_bytes(target, role);
    const size_t own_output = whole_lines((double)target->output_bytes / size);
    char *output = target->output + member * own_output;
    for (input_role role = 0; role < INPUT_COUNT; role++) {
        const double bytes = (double)streamed_bytes(target, role);
        const double weight = all_inputs > 0 ? bytes / all_inputs : role == 0;
        const size_t own_input = whole_lines(bytes / size);
        own.streams[role] =
            (stream_task){own_input ? target->inputs[role] + member * own_input : NULL, output,
                          own_input, whole_lines((double)own_output * weight)};
        output += own.streams[role].output_bytes;
    }
    return own;
}

static void make_pass(const share *own, probe_style style) {
    if (own->table)
        scatter_rows(own->rows, style.indexed, own->table);
    else if (own->rows.indices)
        gather_rows(own->rows, style.indexed);
    for (const stream_task *task = own->streams; task < own->streams + INPUT_COUNT; task++)
        if (task->input_bytes || task->output_bytes)
            stream_through(*task, style.stream);
}

static void flush_part(const char *buffer, size_t bytes, int member, int size) {
    const size_t begin = bytes * member / size, end = bytes * (member + 1) / size;
    if (end > begin)
        flush_from_caches(buffer + begin, end - begin);
}

static void flush_share(const probe_target *target, int member, int size) {
    for (input_role role = 0; role < INPUT_COUNT; role++)
        flush_part(target->inputs[role], target->input_bytes[role], member, size);
    flush_part(target->output, target->output_bytes, member, size);
    if (target->tables)
        flush_part(target->tables->memory, target->tables->count * target->tables->bytes_each,
                   member, size);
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
    const share own = share_out(target, all->style, member, all->size);
    const int64_t calls_a_span = target->cold ? 1 : all->call_count;
    long long meeting_count = 0;
    double seconds = 0;
    for (int64_t done = 0; done < all->call_count; done += calls_a_span) {
        if (target->cold)
            flush_share(target, member, all->size);
        meet(all, &meeting_count);
        const double start = clock_seconds();
        for (int64_t call = 0; call < calls_a_span; call++) {
            make_pass(&own, all->style);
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
    team all = {target, style, call_count};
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

/* Each choice of a style is a bit of its number. */
enum {
    PREFETCHES = 1,
    PREFETCHES_FAR = 2,
    FOUR_STREAMS = 4,
    STORES_OTHERWISE = 8,
    ALONE = 16,
    WHOLE_LINES = 32,
    STYLE_COUNT = 64
};

static probe_style style_numbered(const probe_target *target, int number, int thread_count) {
    const prefetch_depth depth = number & PREFETCHES_FAR ? INTO_SECOND_CACHE
                                 : number & PREFETCHES   ? INTO_FIRST_CACHE
                                                         : NO_PREFETCH;
    probe_style style = {
        number & ALONE ? 1 : thread_count,
        {number & FOUR_STREAMS ? 4 : 1, depth, number & STORES_OTHERWISE, number & WHOLE_LINES}};
    if (target->followed) {
        /* The choice about streams picks a distance instead. */
        style.indexed = (indexed_style){depth, number & FOUR_STREAMS ? 128 : 40};
        style.shares_table = number & STORES_OTHERWISE;
    }
    return style;
}

static bool is_worth_trying(const probe_target *target, size_t bytes, int number,
                            int thread_count) {
    const probe_style style = style_numbered(target, number, thread_count);
    if ((number & PREFETCHES) && (number & PREFETCHES_FAR))
        return false;
    if ((number & ALONE) && (thread_count == 1 || bytes > MOST_BYTES_FOR_ONE))
        return false;
    if (style.stream.reads_whole_lines && (target->followed || !can_read_whole_lines()))
        return false;
    if (target->tables)
        return !style.shares_table || style.thread_count > 1;
    return !style.stream.stores_past_caches || target->output_bytes >= LEAST_STREAMED_BYTES ||
           target->cold;
}

double host_probe_tune(const probe_target *target, int thread_count, double enough_seconds,
                       probe_style *best) {
    if (CPU_COUNT(target->cpus) > 0)
        thread_count = MIN(thread_count, CPU_COUNT(target->cpus));
    size_t bytes = target->output_bytes;
    for (input_role role = 0; role < INPUT_COUNT; role++)
        bytes += streamed_bytes(target, role);
    if (target->followed)
        bytes +=
            tensor_bytes(target->followed) + (size_t)target->followed->shape[0] * target->row_bytes;
    const int64_t call_count = target->cold ? 1 : 1 + (int64_t)(TRIAL_BYTES / MAX(bytes, 4096));
    double best_seconds = INFINITY, latest_seconds[STYLE_COUNT] = {0};
    for (int trial = 0; trial < STYLE_TRIALS * STYLE_COUNT && best_seconds > enough_seconds;
         trial++) {
        const int number = trial % STYLE_COUNT;
        if (!is_worth_trying(target, bytes, number, thread_count) ||
            (bytes > TRIAL_BYTES && latest_seconds[number] > hopeless * best_seconds))
            continue;
        const probe_style style = style_numbered(target, number, thread_count);
        latest_seconds[number] = host_probe_time(target, style, call_count) / (double)call_count;
        if (latest_seconds[number] < best_seconds)
            *best = style, best_seconds = latest_seconds[number];
    }
    return best_seconds;
}
