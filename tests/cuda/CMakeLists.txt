if(NOT SEGSUM_CUDA_EMULATOR)
  message(FATAL_ERROR "The tests need Boost.Context (libboost-context-dev)")
endif()

segsum_add_unit_test(test_cuda_kernels.c segsum_core)
target_compile_options(test_cuda_kernels PRIVATE -fno-strict-aliasing)
segsum_add_unit_test(test_cuda_host.c segsum_core)
segsum_add_unit_test(test_cuda_emulator.cc segsum_cuda_emulator)
