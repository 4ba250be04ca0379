# Two programs time the points of published.csv: docs/measurements.md says how to use them.
add_executable(points-measured EXCLUDE_FROM_ALL main.cc measured.cc microbenchmarks.cu)
set(programs points-measured)

# The published calls need a CUB that is at least as new as this toolkit's.
if(SEGSUM_TESTS AND CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 12.8)
  add_executable(points-modelled main.cc modelled.cc microbenchmarks.cu tree_sums.cu cub_sums.cu pairs.cu)
  target_link_libraries(points-modelled PRIVATE segsum_cuda_runtime)
  _segsum_simulate(points-modelled 90)
  list(APPEND programs points-modelled)
endif()

foreach(program ${programs})
  target_include_directories(${program} SYSTEM PRIVATE ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
  set_target_properties(${program} PROPERTIES CXX_STANDARD 17 CUDA_STANDARD 17
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tools)
endforeach()
