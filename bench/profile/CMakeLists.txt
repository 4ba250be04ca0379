add_library(segsum_profile STATIC loaded_workload.c profile.c
  ${PROJECT_SOURCE_DIR}/harness/worker/binding.c)
target_link_libraries(segsum_profile PUBLIC segsum_bench)

if(NOT benchmark_FOUND)
  message(STATUS "`segsum profile` is left out: it needs Google Benchmark 1.6 or later")
  return()
endif()
add_library(segsum_google_benchmark MODULE google_benchmark.cc)
target_include_directories(segsum_google_benchmark PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(segsum_google_benchmark PRIVATE benchmark::benchmark)
set_target_properties(segsum_google_benchmark PROPERTIES PREFIX "" OUTPUT_NAME google-benchmark
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/segsum)
add_dependencies(segsum_profile segsum_google_benchmark)
install(TARGETS segsum_google_benchmark DESTINATION libexec/segsum)
