/* Google Benchmark's flags, with which its tools can drive `bench` (docs/guides/timing.md). */
#ifndef CLI_BENCHMARK_FLAGS_H
#define CLI_BENCHMARK_FLAGS_H

#include "bench/measure.h"
#include "cli/options.h"

typedef struct {
    measure_settings timing;
    optional_pattern filter;
    bool filter_excludes, lists_only, is_dry_run, prints_json, writes_aggregates_only;
    const char *out;
    text_list notes;
} benchmark_flags;

/* Takes zeroed flags. Free them even if this fails. */
bool benchmark_flags_parse(text_list words, benchmark_flags *flags, char *message);
void benchmark_flags_free(benchmark_flags *flags);

bool benchmark_flags_select(const benchmark_flags *flags, const char *run_name);

#endif
