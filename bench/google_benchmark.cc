/* Uses only what Google Benchmark 1.7 to 1.9 have in common. */
#include "bench/google_benchmark.h"

#include <benchmark/benchmark.h>
#include <cstdio>
#include <cstdlib>
#include <vector>

namespace {

class Relay : public benchmark::BenchmarkReporter {
public:
    Relay(const gbench_task &task, const bool &abandoned) : task_(task), abandoned_(abandoned) {}

    bool ReportContext(const Context &) override { return true; }

    void ReportRuns(const std::vector<Run> &runs) override {
        if (abandoned_)
            return;
        for (const Run &run : runs) {
            const bool is_aggregate = run.run_type == Run::RT_Aggregate;
            const bool is_ratio = is_aggregate && run.aggregate_unit == benchmark::kPercentage;
            const gbench_run relayed = {
                run.iterations,
                run.repetition_index,
                run.repetitions,
                is_aggregate ? run.aggregate_name.c_str() : nullptr,
                is_ratio,
                run.real_accumulated_time / (is_ratio ? 1 : double(run.iterations))};
            task_.report(task_.context, &relayed);
        }
    }

private:
    const gbench_task &task_;
    const bool &abandoned_;
};

/* Left alone, the library answers a bad value with its usage and exit status 0. */
void refuse_value() {
    std::fputs("segsum: Google Benchmark refuses the value of a --benchmark_ flag\n", stderr);
    std::exit(2);
}

} // namespace

const char *gbench_initialise(const char *const *flags, size_t flag_count) {
    /* segsum lists and writes by itself, whatever the environment's BENCHMARK_ variables say. */
    std::vector<char *> arguments;
    for (const char *word : {"segsum", "--benchmark_list_tests=false", "--benchmark_out="})
        arguments.push_back(const_cast<char *>(word));
    for (size_t i = 0; i < flag_count; i++)
        arguments.push_back(const_cast<char *>(flags[i]));
    int count = int(arguments.size());
    arguments.push_back(nullptr);
    benchmark::Initialize(&count, arguments.data(), refuse_value);
    return count > 1 ? arguments[1] : nullptr;
}

void gbench_measure(const gbench_task *task) {
    bool abandoned = false;
    const auto body = [task, &abandoned](benchmark::State &state) {
        while (state.KeepRunningBatch(state.max_iterations)) {
            double seconds = 0;
            abandoned =
                abandoned || !task->time_calls(task->context, state.max_iterations, &seconds);
            if (abandoned)
                state.SkipWithError("abandoned");
            state.SetIterationTime(seconds);
        }
    };
    // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): the library owns what it registers
    auto *registered = benchmark::RegisterBenchmark("segsum", body)->UseManualTime();
    if (task->iterations > 0)
        registered->Iterations(task->iterations);
    else
        registered->MinTime(task->min_seconds);
    Relay relay(*task, abandoned);
    benchmark::RunSpecifiedBenchmarks(&relay, "segsum");
    benchmark::ClearRegisteredBenchmarks();
}
