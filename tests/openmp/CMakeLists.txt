segsum_add_unit_test(test_openmp_kernels.c ${CMAKE_DL_LIBS})
add_dependencies(test_openmp_kernels openmp serial)
segsum_add_command_test(test_cpu_conformance.py)
