add_subdirectory(serial)
add_subdirectory(opencl)
