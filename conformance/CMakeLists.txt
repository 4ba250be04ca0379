if(PROJECT_IS_TOP_LEVEL)
  add_subdirectory(faulty)
endif()
add_subdirectory(search)

find_package(Threads REQUIRED)
add_library(segsum_conformance STATIC
  attempt.c case_runner.c cause.c changes.c checker.c chosen_case.c coverage.c failures.c flavours.c
  job_limits.c jobs.c neighbours.c pace.c patterns.c policy.c recorder.c suite.c trial.c
  trial_calls.c trial_steps.c
  sweeps/build.c sweeps/catalogue.c
  sweeps/contents.c sweeps/crossings.c sweeps/extents.c sweeps/special_mix.c sweeps/shapes.c
  sweeps/sizes.c sweeps/threads.c)
# A fused multiply-add rounds differently, and a sweep is the same on every machine.
target_compile_options(segsum_conformance PRIVATE -ffp-contract=off)
target_link_libraries(segsum_conformance PUBLIC segsum_cases segsum_results segsum_search
  Threads::Threads)

segsum_add_data(cases)
segsum_add_data(large)
