find_package(Threads REQUIRED)

add_library(segsum_worker_loop OBJECT binding.c cache_flush.c channel.c code_list.c float_mode.c
  footprint.c guard_pages.c interrupters.c serve.c shared_pages.c simulation.c loaded_call.c stopwatch.c)
target_link_libraries(segsum_worker_loop PUBLIC segsum_core Threads::Threads m)

add_executable(segsum-worker main.c host_clock.c)
target_link_libraries(segsum-worker PRIVATE segsum_worker_loop)
set_target_properties(segsum-worker PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/segsum)

add_subdirectory(python)
