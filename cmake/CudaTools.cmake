# Finds what this project's own CUDA plugins need, and builds as much of them as it can.
option(SEGSUM_CUDA "Build CUDA plugins with nvcc, if there is one" ON)
option(SEGSUM_CUB "Build the CUB peer plugin (needs nvcc)" OFF)

include(CheckLanguage)
include(${CMAKE_CURRENT_LIST_DIR}/SegsumCuda.cmake)

if(SEGSUM_CUDA)
  if(NOT CMAKE_CUDA_COMPILER) # check_language() caches a failure, and nvcc may have come since
    unset(CMAKE_CUDA_COMPILER CACHE)
  endif()
  check_language(CUDA)
  find_package(CUDAToolkit 11.8 QUIET) # the first with sm_90 and cudaLaunchKernelEx
endif()
if(SEGSUM_CUDA AND CMAKE_CUDA_COMPILER AND CUDAToolkit_FOUND)
  if(NOT DEFINED ENV{CUDAARCHS})
    set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 86-real 90 CACHE STRING "CUDA architectures")
  endif()
  enable_language(CUDA)
  # Line numbers cost no speed, and compute-sanitizer and the profilers show them.
  add_compile_options(
    "$<$<COMPILE_LANGUAGE:CUDA>:-lineinfo;-Xcompiler=-Wall,-Wextra,-Wno-missing-field-initializers>"
    $<$<COMPILE_LANGUAGE:CUDA>:-Xptxas=--warn-on-spills,--warn-on-local-memory-usage>
    $<$<AND:$<BOOL:${SEGSUM_WERROR}>,$<COMPILE_LANGUAGE:CUDA>>:-Werror=all-warnings>)
endif()

find_package(Boost QUIET CONFIG COMPONENTS context)
set(SEGSUM_CUDA_EMULATOR ${Boost_FOUND})

# segsum_add_own_cuda_plugin(NAME ...): as segsum_add_cuda_plugin(), with each twin where possible.
function(segsum_add_own_cuda_plugin name)
  if(SEGSUM_CUDA_EMULATOR)
    segsum_add_cuda_plugin(${name} SIMULATED EMULATED ${ARGN})
  elseif(CMAKE_CUDA_COMPILER_LOADED)
    segsum_add_cuda_plugin(${name} SIMULATED ${ARGN})
  endif()
endfunction()
