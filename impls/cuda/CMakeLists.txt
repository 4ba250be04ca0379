segsum_add_own_cuda_plugin(cuda FOLDER ${SEGSUM_PLUGIN_FOLDER}
  SOURCES plugin.cu ragged.cu sorted.cu unsorted.cu axis.cu carries.cu)

if(NOT SEGSUM_CUDA)
  segsum_add_missing_plugin(cuda "built with SEGSUM_CUDA=OFF")
elseif(NOT TARGET cuda)
  segsum_add_missing_plugin(cuda "built without nvcc: needs CUDA 11.8 or later")
endif()
if(NOT TARGET cuda-emulated)
  segsum_add_missing_plugin(cuda-emulated "built without Boost.Context: needs libboost-context-dev")
endif()
