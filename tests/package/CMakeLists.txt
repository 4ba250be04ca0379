# Where a call's arrays were, as a kernel saw them.
segsum_add_plugin(witness SOURCES witness.c FOLDER ${SEGSUM_TEST_PLUGINS})

# Python loads a sanitized binding only with the runtime preloaded, which takes GCC's.
if(NOT SEGSUM_SANITIZE)
  set(tests test_abi_layout test_adapter_judges test_adapter_setup test_bfloat16
    test_check_function test_dlpack_table test_operators test_overflow test_save_case)
elseif(CMAKE_C_COMPILER_ID STREQUAL GNU AND SEGSUM_SANITIZE MATCHES address)
  set(tests test_dlpack_table test_operators test_overflow)
  set(preload LD_PRELOAD=${SEGSUM_SANITIZER_RUNTIME}
    ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1)
endif()

foreach(test ${tests})
  segsum_add_command_test(${test}.py)
  set_property(TEST ${test} APPEND PROPERTY ENVIRONMENT
    PYTHONPATH=${PROJECT_BINARY_DIR}/python ${preload})
endforeach()
