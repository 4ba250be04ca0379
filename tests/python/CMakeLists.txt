# An interpreter can load a sanitized worker loop only with the sanitizer's runtime preloaded, and
# only GCC links that as a library of its own.
if(SEGSUM_SANITIZE AND NOT (CMAKE_C_COMPILER_ID STREQUAL GNU AND SEGSUM_SANITIZE MATCHES address))
  return()
endif()
if(SEGSUM_SANITIZE)
  execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libasan.so
    OUTPUT_VARIABLE runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()

foreach(test test_compare_peers test_python_devices test_python_kernels test_python_modules
    test_python_reductions)
  segsum_add_command_test(${test}.py)
  set_property(TEST ${test} APPEND PROPERTY ENVIRONMENT SEGSUM_SANITIZER_RUNTIME=${runtime})
endforeach()
