if(NOT SEGSUM_CUDA_EMULATOR)
  message(FATAL_ERROR "The tests need Boost.Context (libboost-context-dev)")
endif()

segsum_add_unit_test(test_cuda_kernels.c segsum_core)
target_compile_options(test_cuda_kernels PRIVATE -fno-strict-aliasing)
segsum_add_unit_test(test_cuda_host.c segsum_core)
segsum_add_unit_test(test_cuda_emulator.cc segsum_cuda_emulator)
segsum_add_unit_test(test_cuda_threads.c segsum_library pthread)
target_compile_definitions(test_cuda_threads PRIVATE HAS_NVCC=$<BOOL:${CMAKE_CUDA_COMPILER_LOADED}>)

foreach(plugin early_return planted)
  segsum_add_cuda_plugin(${plugin} SOURCES ${plugin}.cu EMULATED FOLDER ${SEGSUM_TEST_PLUGINS})
  if(TARGET ${plugin})
    set_target_properties(${plugin} PROPERTIES EXCLUDE_FROM_ALL ON) # only its twin is run
  endif()
endforeach()
segsum_add_command_test(test_cuda_commands.py)
segsum_add_command_test(test_gpu_validation.py)
