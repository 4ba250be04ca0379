# segsum_add_cuda_plugin() enters this folder once for each emulated twin. A file's language holds
# for a whole folder, and in the caller's the .cu files must stay CUDA.
cmake_policy(VERSION 3.21)
set(cuda_sources ${sources})
list(FILTER cuda_sources INCLUDE REGEX "\\.cu$")
set_source_files_properties(${cuda_sources} PROPERTIES LANGUAGE CXX)
segsum_add_plugin(${name}-emulated SOURCES ${sources} FOLDER ${folder}
  LIBRARIES segsum_cuda_emulator ${arg_LIBRARIES} DEFINITIONS ${arg_DEFINITIONS})
