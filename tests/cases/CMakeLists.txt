segsum_add_unit_test(test_case_save.c segsum_cases segsum_search)
segsum_add_unit_test(test_case_generators.c segsum_cases)
segsum_add_command_test(test_case_schema.py)

# scripts/fuzz links and runs these. Any other build only compiles them.
foreach(fuzzer fuzz_case_file fuzz_tensor_file)
  if(SEGSUM_SANITIZE MATCHES fuzzer-no-link)
    add_executable(${fuzzer} ${fuzzer}.c)
    target_link_options(${fuzzer} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(${fuzzer} OBJECT ${fuzzer}.c)
  endif()
  target_link_libraries(${fuzzer} PRIVATE segsum_cases)
endforeach()
