# Finds what segsum cannot be built without, and names all that is missing at once.
set(missing "")
macro(segsum_require found what debian fedora)
  if(NOT (${found}))
    string(APPEND missing "  ${what}: apt install ${debian}, or dnf install ${fedora}\n")
  endif()
endmacro()

# Debian's CMake package for cJSON works only under /usr.
find_path(CJSON_INCLUDE_DIR cjson/cJSON.h)
find_library(CJSON_LIBRARY cjson)
segsum_require("CJSON_INCLUDE_DIR;AND;CJSON_LIBRARY" cJSON libcjson-dev cjson-devel)

find_path(XXHASH_INCLUDE_DIR xxhash.h)
find_library(XXHASH_LIBRARY xxhash)
segsum_require("XXHASH_INCLUDE_DIR;AND;XXHASH_LIBRARY" xxHash libxxhash-dev xxhash-devel)

find_package(OpenMP QUIET COMPONENTS C)
segsum_require(OpenMP_C_FOUND "OpenMP for ${CMAKE_C_COMPILER_ID}" libomp-dev libomp-devel)

# Only `segsum profile` needs it, and says so in a build that has none.
find_package(benchmark 1.6 QUIET)
if(SEGSUM_TESTS)
  segsum_require(benchmark_FOUND "Google Benchmark" libbenchmark-dev google-benchmark-devel)
endif()

if(SEGSUM_PYTHON_PACKAGE OR SEGSUM_TESTS)
  find_package(Python 3.9 QUIET COMPONENTS Interpreter Development.Module)
  segsum_require(Python_FOUND "Python's headers" python3-dev python3-devel)
endif()

if(missing)
  message(FATAL_ERROR "segsum needs system packages that are missing:\n${missing}")
endif()

add_library(cjson UNKNOWN IMPORTED)
set_target_properties(cjson PROPERTIES
  IMPORTED_LOCATION ${CJSON_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${CJSON_INCLUDE_DIR})
