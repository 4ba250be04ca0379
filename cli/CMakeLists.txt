add_executable(segsum_cli
  bench.c bench_page.c benchmark_flags.c check.c gate.c gate_outcome.c list.c main.c modelled_gpus.c
  option_values.c options.c outputs.c profile.c report.c run.c session.c simulate.c)
target_link_libraries(segsum_cli PRIVATE segsum_conformance segsum_history segsum_profile)
set_target_properties(segsum_cli PROPERTIES
  OUTPUT_NAME segsum RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_dependencies(segsum_cli segsum-worker)
