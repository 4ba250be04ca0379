if(PROJECT_IS_TOP_LEVEL)
  add_subdirectory(faulty)
endif()
add_subdirectory(search)

add_library(segsum_conformance STATIC checker.c failures.c suite.c trial.c)
target_link_libraries(segsum_conformance PUBLIC segsum_cases segsum_results segsum_search)

segsum_add_data(cases)
segsum_add_data(large)
