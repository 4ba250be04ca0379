/* The limit of the host's processor (docs/timing.md). It runs in segsum itself while the workers
 * are paused, so no plugin's threads compete with it, and no plugin meets its threads. */
#ifndef BENCH_LIMIT_HOST_PROBE_H
#define BENCH_LIMIT_HOST_PROBE_H

#include "bench/limit/stream.h"
#include "core/operators.h"

#include <sched.h>

typedef struct {
    const char *inputs[INPUT_COUNT];
    size_t input_bytes[INPUT_COUNT];
    char *output;
    size_t output_bytes;
    const cpu_set_t *cpus;
    bool cold; /* empty the caches before each call */
} probe_target;

typedef struct {
    int thread_count;
    stream_style stream;
} probe_style;

/* The seconds that so many passes take. Overwrites the output. */
double host_probe_time(const probe_target *target, probe_style style, int64_t call_count);

/* Tries every style on one thread and on `thread_count`, and keeps the fastest. Returns the seconds
 * of one pass in it. */
double host_probe_tune(const probe_target *target, int thread_count, probe_style *best);

#endif
