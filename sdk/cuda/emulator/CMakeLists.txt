# The host plumbing again, built by the C++ compiler on top of the emulator.
find_package(Boost REQUIRED CONFIG COMPONENTS context)
set_source_files_properties(../host.cu ../probe.cu PROPERTIES LANGUAGE CXX)
add_library(segsum_cuda_emulator STATIC
  ../host.cu ../probe.cu fiber.cc runtime.cc scheduler.cc twin.cc)
_segsum_set_up_cuda_library(segsum_cuda_emulator)
target_include_directories(segsum_cuda_emulator BEFORE PUBLIC .)
target_compile_definitions(segsum_cuda_emulator PUBLIC SEGSUM_CUDA_EMULATED PRIVATE SEGSUM_CUDA_TWIN)
target_compile_features(segsum_cuda_emulator PUBLIC cxx_std_17)
# Kernels say `#pragma unroll`, and read one type through a pointer to a wider one.
target_compile_options(segsum_cuda_emulator PUBLIC -Wno-unknown-pragmas -fno-strict-aliasing
  $<$<CXX_COMPILER_ID:Clang>:-Wno-pass-failed>)
target_link_libraries(segsum_cuda_emulator PRIVATE Boost::context)
