# openmp with one tier, `wide`: the source of the avx512 tier, whose 64-byte vectors the compiler
# builds from whatever the processor has. It tests all of that tier but its instructions.
find_package(OpenMP REQUIRED COMPONENTS C)
segsum_add_plugin(openmp-wide FOLDER ${SEGSUM_TEST_PLUGINS} SOURCES wide_tier.c LIBRARIES openmp_shared)
target_include_directories(openmp-wide PRIVATE ${PROJECT_SOURCE_DIR})
openmp_add_tier(wide 64 -DNARROW_TIER=portable -O1 -Wno-psabi)
target_link_libraries(openmp-wide PRIVATE openmp_wide openmp_portable)

segsum_add_unit_test(test_openmp_kernels.c ${CMAKE_DL_LIBS})
target_sources(test_openmp_kernels PRIVATE drawn_call.c)
add_dependencies(test_openmp_kernels openmp openmp-wide serial)
segsum_add_command_test(test_cpu_conformance.py -rs)
