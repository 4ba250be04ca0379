# segsum_add_cuda_plugin(NAME SOURCES file... [EMULATED] [FOLDER folder]
#                        [LIBRARIES target...] [DEFINITIONS definition...])
#
# Builds NAME.so if the project has enabled CUDA. EMULATED also builds NAME-emulated.so from the same
# files, which needs a C++ compiler and Boost.Context but no CUDA toolkit.
function(segsum_add_cuda_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 arg EMULATED FOLDER "SOURCES;LIBRARIES;DEFINITIONS")
  cmake_path(SET sdk NORMALIZE ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../sdk/cuda)
  set(folder "${arg_FOLDER}")
  cmake_path(ABSOLUTE_PATH folder BASE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  set(sources)
  foreach(source ${arg_SOURCES})
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    list(APPEND sources ${source})
  endforeach()

  if(CMAKE_CUDA_COMPILER_LOADED)
    if(NOT TARGET segsum_cuda_host)
      add_subdirectory(${sdk} ${CMAKE_BINARY_DIR}/segsum_cuda/host)
    endif()
    segsum_add_plugin(${name} SOURCES ${sources} FOLDER ${folder}
      LIBRARIES segsum_cuda_host ${arg_LIBRARIES} DEFINITIONS ${arg_DEFINITIONS})
  elseif(NOT arg_EMULATED)
    message(FATAL_ERROR "${name}: enable the CUDA language, or pass EMULATED")
  endif()

  if(arg_EMULATED)
    if(NOT TARGET segsum_cuda_emulator)
      add_subdirectory(${sdk}/emulator ${CMAKE_BINARY_DIR}/segsum_cuda/emulator)
    endif()
    add_subdirectory(${sdk}/emulator/twin ${name}-emulated)
  endif()
endfunction()

function(_segsum_set_up_cuda_library target)
  target_link_libraries(${target} PUBLIC segsum::sdk)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON
    CXX_VISIBILITY_PRESET hidden CUDA_VISIBILITY_PRESET hidden)
endfunction()
