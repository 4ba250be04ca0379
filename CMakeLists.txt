cmake_minimum_required(VERSION 3.21)
project(segsum VERSION 0.2.0 LANGUAGES C CXX
  DESCRIPTION "Conformance and benchmark harness for segmented-sum kernels")

option(SEGSUM_TESTS "Build the tests (needs cmocka and pytest)" OFF)
option(SEGSUM_PYTHON_PACKAGE "Build the Python package, as pip and the tests do" OFF)
option(SEGSUM_WERROR "Treat compiler warnings as errors" OFF)
set(SEGSUM_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize=")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
elseif(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  string(APPEND CMAKE_C_FLAGS " -O3") # the including project chose none, and wants fast kernels
endif()
if(SKBUILD)
  set(PROJECT_IS_TOP_LEVEL OFF) # pip, like an including project, needs no examples or faulty plugins
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

add_compile_definitions($<$<COMPILE_LANGUAGE:C>:_GNU_SOURCE>)
add_compile_options(
  "$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wshadow;-Wno-missing-field-initializers>"
  "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes;-Wvla>"
  # Messages are cut to their buffers on purpose.
  $<$<COMPILE_LANG_AND_ID:C,GNU>:-Wno-format-truncation>
  $<$<AND:$<BOOL:${SEGSUM_WERROR}>,$<COMPILE_LANGUAGE:C,CXX>>:-Werror>)
if(SEGSUM_SANITIZE)
  add_compile_options(
    "$<$<COMPILE_LANGUAGE:C,CXX>:-fsanitize=${SEGSUM_SANITIZE};-fno-sanitize-recover=all>")
  add_link_options(-fsanitize=${SEGSUM_SANITIZE})
endif()

# The build folder has the installed layout, in which the program finds its files from its own path.
set(SEGSUM_PLUGIN_FOLDER ${PROJECT_BINARY_DIR}/lib/segsum)
set(SEGSUM_DATA_FOLDER ${PROJECT_BINARY_DIR}/share/segsum)

# segsum_add_data(FOLDER): links a folder of the sources into share/segsum, so that it is never stale.
function(segsum_add_data folder)
  file(MAKE_DIRECTORY ${SEGSUM_DATA_FOLDER})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${folder} ${SEGSUM_DATA_FOLDER}/${folder} SYMBOLIC)
  install(DIRECTORY ${folder} DESTINATION share/segsum)
endfunction()

include(cmake/Dependencies.cmake)
include(cmake/SegsumPlugin.cmake)
include(cmake/CudaTools.cmake)
add_subdirectory(base)
add_subdirectory(simulator)
add_subdirectory(sdk)
add_subdirectory(simulator/preload)
add_subdirectory(impls)
add_subdirectory(core)
add_subdirectory(reports)
add_subdirectory(harness)
add_subdirectory(conformance)
add_subdirectory(bench)
add_subdirectory(bench/profile)
add_subdirectory(cli)
if(CMAKE_CUDA_COMPILER_LOADED)
  add_subdirectory(simulator/calibration)
endif()
include(cmake/Install.cmake)

if(SEGSUM_PYTHON_PACKAGE OR SEGSUM_TESTS)
  add_subdirectory(python)
endif()
if(SEGSUM_CUB)
  add_subdirectory(bench/peers/cub)
endif()
if(SEGSUM_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
