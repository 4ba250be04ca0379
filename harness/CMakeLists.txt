add_library(segsum_harness STATIC
  shared_tensor.c)
target_link_libraries(segsum_harness PUBLIC segsum_core segsum_reports)
add_subdirectory(cases)
