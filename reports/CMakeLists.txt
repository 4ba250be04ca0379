string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
set(flags "${CMAKE_C_FLAGS} ${CMAKE_C_FLAGS_${build_type}}")
if(SEGSUM_SANITIZE)
  string(APPEND flags " -fsanitize=${SEGSUM_SANITIZE}")
endif()
set(this_build ${CMAKE_CURRENT_BINARY_DIR}/this_build.c)
add_custom_target(segsum_record_build BYPRODUCTS ${this_build} VERBATIM
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DOUTPUT=${this_build}
    -DVERSION=${PROJECT_VERSION} "-DCOMPILER=${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION}"
    -DFLAGS=${flags} -P ${PROJECT_SOURCE_DIR}/cmake/RecordBuild.cmake)

add_library(segsum_results STATIC
  bench_console.c bench_results.c check_console.c check_results.c disturbance.c folded_skips.c gate_results.c
  junit.c kernel_profile.c modelled_costs.c policy_record.c run_context.c time_ratio.c
  workload_record.c
  ${this_build})
target_link_libraries(segsum_results PUBLIC segsum_base segsum::ptx segsum::sdk)
add_dependencies(segsum_results segsum_record_build)

add_subdirectory(summary)
add_subdirectory(history)
