find_package(benchmark 1.7 REQUIRED)

add_library(segsum_bench STATIC
  google_benchmark.cc measure.c statistics.c workload.c gate/decision.c gate/duel.c gate/gate.c)
target_link_libraries(segsum_bench PUBLIC segsum_cases segsum_results PRIVATE benchmark::benchmark)

segsum_add_plugin(slowed SOURCES gate/slowed.c LIBRARIES segsum_core
  FOLDER ${PROJECT_BINARY_DIR}/tools)

segsum_add_data(workloads)
