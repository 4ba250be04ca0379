if(NOT CMAKE_CUDA_COMPILER_LOADED)
  message(FATAL_ERROR "SEGSUM_CUB needs nvcc 11.8 or later, and SEGSUM_CUDA=ON")
endif()
segsum_add_cuda_plugin(cub SIMULATED SOURCES plugin.cu FOLDER ${PROJECT_BINARY_DIR}/peers)
