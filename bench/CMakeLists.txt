find_package(Threads REQUIRED)

add_library(segsum_bench STATIC
  catalogue.c measure.c plain_workload.c rounds.c saved_inputs.c slice.c timed_impl.c
  timed_workload.c workload.c
  limit/host_probe.c limit/indexed.c limit/probes.c limit/stream.c
  gate/choice.c gate/comparison.c gate/decision.c gate/gate.c gate/lost_claims.c
  gate/pair_length.c gate/possible.c)
target_link_libraries(segsum_bench PUBLIC segsum_cases segsum_results PRIVATE Threads::Threads)

segsum_add_plugin(slowed SOURCES gate/slowed.c LIBRARIES segsum_core
  FOLDER ${PROJECT_BINARY_DIR}/tools)

segsum_add_data(workloads)
