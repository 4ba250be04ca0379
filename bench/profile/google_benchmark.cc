/* Uses only what Google Benchmark 1.6 to 1.9 have in common. */
#include "bench/profile/google_benchmark.h"

#include <benchmark/benchmark.h>

namespace {

int initialise(int word_count, char **words) {
    benchmark::Initialize(&word_count, words);
    return word_count;
}

void add_context(const char *key, const char *value) {
    benchmark::AddCustomContext(key, value);
}

void run_batch(benchmark::State &state, benchmark_clock clock, const benchmark_steps &steps,
               void *own) {
    size_t bytes_a_call = 0;
    const char *error = steps.prepare(own, &bytes_a_call);
    /* The library's clocks and hardware counters run within this loop alone. It is entered even
     * after an error, since the library insists that all repetitions have as many iterations. */
    while (state.KeepRunningBatch(state.max_iterations)) {
        double seconds = 0;
        error = error ? error : steps.call(own, int64_t(state.max_iterations), &seconds);
        state.SetIterationTime(seconds);
    }
    error = error ? error : steps.verify(own);
    if (error)
        return state.SkipWithError(error);
    state.SetBytesProcessed(int64_t(state.iterations() * bytes_a_call));
    if (clock == TIMED_BY_MODEL)
        state.SetLabel("modelled");
}

void add(const char *name, benchmark_clock clock, const benchmark_steps *steps, void *own) {
    // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): the library owns what it registers
    auto *added = benchmark::RegisterBenchmark(
        name, [=](benchmark::State &state) { run_batch(state, clock, *steps, own); });
    added->MeasureProcessCPUTime();
    if (clock == TIMED_BY_HOST)
        added->UseRealTime();
    else
        added->UseManualTime();
    if (clock == TIMED_BY_MODEL)
        added->Iterations(1);
}

size_t run() {
    const size_t count = benchmark::RunSpecifiedBenchmarks();
    benchmark::Shutdown();
    return count;
}

} // namespace

const google_benchmark segsum_google_benchmark = {initialise, add_context, add, run};
