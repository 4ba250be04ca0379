segsum_add_command_test(test_gpu_validation.py)
if(NOT SEGSUM_CUDA)
  return()
endif()

segsum_add_unit_test(test_cuda_kernels.c segsum_core)
target_compile_options(test_cuda_kernels PRIVATE -fno-strict-aliasing)
segsum_add_unit_test(test_cuda_host.c segsum_core)
segsum_add_unit_test(test_cuda_threads.c segsum_library pthread)

# A real plugin on the simulator's runtime. A twin would replace its allocator, timers and probe.
segsum_add_plugin(plumbing FOLDER ${SEGSUM_TEST_PLUGINS} LIBRARIES segsum_cuda_runtime
  SOURCES ../../sdk/templates/plugin.cu ../../sdk/cuda/host.cu ../../sdk/cuda/probe.cu)
_segsum_simulate(plumbing 89 90) # too new for an A100, which tests/simulator makes use of

foreach(plugin early_return planted)
  segsum_add_cuda_plugin(${plugin} SOURCES ${plugin}.cu SIMULATED FOLDER ${SEGSUM_TEST_PLUGINS})
  set_target_properties(${plugin} PROPERTIES EXCLUDE_FROM_ALL ON) # only its twin is run
endforeach()
segsum_add_command_test(test_cuda_commands.py)
