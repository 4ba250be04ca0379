/* Runs workloads on a plugin in this process, driven by Google Benchmark
 * (docs/guides/profiling.md). */
#ifndef BENCH_PROFILE_PROFILE_H
#define BENCH_PROFILE_PROFILE_H

#include "bench/profile/google_benchmark.h"
#include "bench/workload.h"
#include "core/device.h"

/* NULL if the module is missing or does not load. */
const google_benchmark *load_google_benchmark(const char *path, char *message);

/* Loads the plugin as a worker would for timing, and opens a device that has a clock. */
bool profile_open_device(plugin_device *device, const char *path, const worker_settings *settings,
                         char *message);

typedef struct {
    size_t claimed_count, selected_count; /* by the plugin, and then by the library's filter */
    size_t failure_count, skip_count;
} profile_outcome;

/* The library reports each workload that the plugin claims. A failure or a skip is an error in its
 * report, and also goes to the standard error. */
profile_outcome profile_workloads(const google_benchmark *library, plugin_device *device,
                                  const workload_list *workloads, size_t max_bytes);

#endif
