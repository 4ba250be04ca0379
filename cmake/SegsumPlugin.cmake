# segsum_add_plugin(NAME SOURCES file... [TEMPLATES file...] [FOLDER folder]
#                   [LIBRARIES target...] [DEFINITIONS definition...] [OPTIONS flag...])
#
# Builds NAME.so, as the target NAME. TEMPLATES are compiled once per dtype (see sdk/dtype.h).
function(segsum_add_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" FOLDER "SOURCES;TEMPLATES;LIBRARIES;DEFINITIONS;OPTIONS")
  add_library(${name} MODULE ${arg_SOURCES})
  _segsum_set_up_plugin_code(${name})
  set_target_properties(${name} PROPERTIES PREFIX "")
  if(arg_FOLDER)
    set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${arg_FOLDER})
  endif()
  if(arg_TEMPLATES)
    segsum_add_templates(${name} ${name} SOURCES ${arg_TEMPLATES}
      LIBRARIES ${arg_LIBRARIES} DEFINITIONS ${arg_DEFINITIONS} OPTIONS ${arg_OPTIONS})
  endif()
endfunction()

# segsum_add_templates(TARGET PREFIX SOURCES file... [LIBRARIES ...] [DEFINITIONS ...] [OPTIONS ...])
#
# Adds one build of SOURCES per dtype to TARGET. Call it again with another PREFIX for another
# instruction set.
function(segsum_add_templates target prefix)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "SOURCES;LIBRARIES;DEFINITIONS;OPTIONS")
  foreach(dtype INT32 INT64 FLOAT32 FLOAT64)
    string(TOLOWER ${prefix}_${dtype} objects)
    add_library(${objects} OBJECT ${arg_SOURCES})
    _segsum_set_up_plugin_code(${objects})
    target_compile_definitions(${objects} PRIVATE SEGSUM_TEMPLATE_${dtype})
    target_sources(${target} PRIVATE $<TARGET_OBJECTS:${objects}>)
  endforeach()
endfunction()

# Reads the caller's arg_ variables.
function(_segsum_set_up_plugin_code target)
  target_link_libraries(${target} PRIVATE segsum::sdk ${arg_LIBRARIES})
  target_compile_definitions(${target} PRIVATE ${arg_DEFINITIONS})
  target_compile_options(${target} PRIVATE ${arg_OPTIONS})
  # With no build type CMake optimises nothing, and a kernel is built to be timed. This comes first,
  # so that any level that the project does choose wins.
  foreach(language C CXX CUDA)
    if(NOT CMAKE_${language}_FLAGS MATCHES "(^| )-O")
      target_compile_options(${target} BEFORE PRIVATE
        $<$<AND:$<CONFIG:>,$<COMPILE_LANGUAGE:${language}>>:-O3>)
    endif()
  endforeach()
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON
    C_VISIBILITY_PRESET hidden CXX_VISIBILITY_PRESET hidden CUDA_VISIBILITY_PRESET hidden)
endfunction()
