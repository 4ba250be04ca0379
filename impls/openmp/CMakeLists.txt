find_package(OpenMP REQUIRED COMPONENTS C)

add_library(openmp_headers INTERFACE)
target_include_directories(openmp_headers INTERFACE .)

# What every tier shares.
add_library(openmp_shared OBJECT plugin.c partition.c parts.c tasks.c)
target_link_libraries(openmp_shared PUBLIC segsum::sdk OpenMP::OpenMP_C)

# openmp_add_tier(TIER VECTOR_BYTES [flag...])
#
# Makes the library openmp_TIER: the kernels for one instruction set. With -DNARROW_TIER=OTHER among
# the flags, it leaves rows that do not fill one of its vectors to that tier.
function(openmp_add_tier tier vector_bytes)
  set(sources tier.c ragged.c sorted.c axis.c)
  set(templates merge_path_tmpl.c unsorted_tmpl.c)
  list(TRANSFORM sources PREPEND ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/)
  list(TRANSFORM templates PREPEND ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/)
  set(definitions TIER=${tier} VECTOR_BYTES=${vector_bytes})
  # The kernels are vectorised and specialised by hand. GCC's own attempts only cost build time.
  # A short loop that lies across two cache lines is up to a fifth slower.
  set(flags "$<$<C_COMPILER_ID:GNU>:-fno-tree-loop-vectorize$<SEMICOLON>-fno-unswitch-loops>"
    -falign-loops=64 ${ARGN})

  add_library(openmp_${tier} STATIC ${sources})
  target_link_libraries(openmp_${tier} PRIVATE segsum::sdk openmp_headers)
  target_compile_definitions(openmp_${tier} PRIVATE ${definitions})
  target_compile_options(openmp_${tier} PRIVATE ${ARGN})
  segsum_add_templates(openmp_${tier} openmp_${tier} ALL_BUILDS SOURCES ${templates}
    LIBRARIES openmp_headers DEFINITIONS ${definitions} OPTIONS ${flags})
endfunction()

segsum_add_plugin(openmp FOLDER ${SEGSUM_PLUGIN_FOLDER} SOURCES tiers.c LIBRARIES openmp_shared)

# tiers.c has the same list, with the test of the processor for each.
openmp_add_tier(portable 16)
target_link_libraries(openmp PRIVATE openmp_portable)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  set(avx2 -mavx2 -mfma -mf16c -mbmi -mbmi2 -mpopcnt)
  openmp_add_tier(avx2 32 ${avx2})
  openmp_add_tier(avx512 64 -DNARROW_TIER=avx2 ${avx2} -mavx512f -mavx512vl -mavx512bw -mavx512dq)
  target_link_libraries(openmp PRIVATE openmp_avx512 openmp_avx2)
endif()
