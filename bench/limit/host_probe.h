/* The limit of the host's processor (docs/guides/timing.md). It runs in segsum itself while the
 * workers are paused, so no plugin's threads compete with it, and no plugin meets its threads. */
#ifndef BENCH_LIMIT_HOST_PROBE_H
#define BENCH_LIMIT_HOST_PROBE_H

#include "bench/limit/indexed.h"
#include "bench/limit/stream.h"
#include "core/operators.h"

#include <sched.h>

typedef enum {
    MEMORY_PROBE,  /* reads the inputs and writes the output, each once */
    SCATTER_PROBE, /* the second limit of unsorted ids: writes each row where its id says */
    PROBE_COUNT
} probe_kind;

typedef struct {
    const char *inputs[INPUT_COUNT];
    size_t input_bytes[INPUT_COUNT];
    char *output;
    size_t output_bytes, row_bytes;
    const segsum_tensor *followed; /* a bag's gather, or the ids to scatter by; or NULL */
    const scatter_tables *tables;  /* only to scatter */
    const cpu_set_t *cpus;
    bool cold; /* empty the caches before each call */
} probe_target;

typedef struct {
    int thread_count;
    stream_style stream;
    indexed_style indexed;
    bool shares_table; /* all threads scatter into one */
} probe_style;

/* The seconds that so many passes take. Overwrites the output. */
double host_probe_time(const probe_target *target, probe_style style, int64_t call_count);

/* Tries every style on one thread and on `thread_count`, and keeps the fastest, or the first whose
 * pass takes at most `enough_seconds`. Returns the seconds of one pass in it. */
double host_probe_tune(const probe_target *target, int thread_count, double enough_seconds,
                       probe_style *best);

#endif
