find_package(benchmark 1.7 REQUIRED)

add_library(segsum_bench STATIC google_benchmark.cc measure.c statistics.c workload.c)
target_link_libraries(segsum_bench PUBLIC segsum_cases segsum_results PRIVATE benchmark::benchmark)

segsum_add_data(workloads)
