add_subdirectory(serial)
add_subdirectory(opencl)
add_subdirectory(openmp)
add_subdirectory(xpu_sim)
