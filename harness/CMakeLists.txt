add_library(segsum_harness STATIC
  implementation.c loaded_code.c process.c shared_tensor.c simulated_process.c
  worker/cache_flush.c worker/channel.c
  reference/exact_values.c reference/explain.c reference/extremes.c reference/judge.c
  reference/plain_sums.c reference/segments.c reference/sums.c)
target_link_libraries(segsum_harness PUBLIC segsum_base segsum_core segsum::ptx ${XXHASH_LIBRARY})
target_include_directories(segsum_harness SYSTEM PUBLIC ${XXHASH_INCLUDE_DIR})
# The reference's compensated sums rely on every rounding that they spell out.
target_compile_options(segsum_harness PRIVATE -ffp-contract=off)
# Packed into one vector, a sum and its correction would wait for each other.
set_source_files_properties(reference/sums.c PROPERTIES COMPILE_OPTIONS -fno-tree-slp-vectorize)
add_subdirectory(cases)
add_subdirectory(worker)
