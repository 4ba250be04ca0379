find_path(CMOCKA_INCLUDE_DIR cmocka.h REQUIRED)
find_library(CMOCKA_LIBRARY cmocka REQUIRED)
find_program(SEGSUM_PYTEST NAMES pytest-3 pytest REQUIRED)
if(SEGSUM_CUDA AND NOT CMAKE_CUDA_COMPILER_LOADED)
  message(FATAL_ERROR "The tests need nvcc 11.8 or later, which scripts/setup installs. "
    "-DSEGSUM_CUDA=OFF leaves CUDA and its tests out.")
endif()

# Plugins that exist for a test go here: segsum_add_plugin(... FOLDER ${SEGSUM_TEST_PLUGINS}).
set(SEGSUM_TEST_PLUGINS ${PROJECT_BINARY_DIR}/tests/plugins)

# For an interpreter, which has to preload it.
if(SEGSUM_SANITIZE MATCHES address)
  execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libasan.so
    OUTPUT_VARIABLE SEGSUM_SANITIZER_RUNTIME OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()

# segsum_add_unit_test(FILE [library...]): a cmocka program, named after its file.
function(segsum_add_unit_test source)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR} ${CMOCKA_INCLUDE_DIR})
  target_link_libraries(${name} PRIVATE segsum::sdk ${CMOCKA_LIBRARY} m ${ARGN})
  target_compile_definitions(${name} PRIVATE BUILD_FOLDER="${PROJECT_BINARY_DIR}")
  add_test(NAME ${name} COMMAND ${name})
endfunction()

# These start first, so that no core is idle while the other runs the last of them.
set(longest_tests test_cpu_conformance test_cuda_sim test_faulty_plugins test_install test_oclgrind
  test_opencl_commands test_xpu_commands)

# segsum_add_command_test(FILE [pytest option...]): a pytest file that runs the built program (see conftest.py).
function(segsum_add_command_test source)
  cmake_path(GET source STEM name)
  add_test(NAME ${name}
    COMMAND ${SEGSUM_PYTEST} -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/${source} ${ARGN})
  set_property(TEST ${name} PROPERTY ENVIRONMENT
    SEGSUM_BUILD=${PROJECT_BINARY_DIR} SEGSUM_SANITIZE=${SEGSUM_SANITIZE} PYTHONDONTWRITEBYTECODE=1
    SEGSUM_SANITIZER_RUNTIME=${SEGSUM_SANITIZER_RUNTIME})
  if(name IN_LIST longest_tests)
    set_property(TEST ${name} PROPERTY COST 100)
  endif()
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite ${suites})
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
