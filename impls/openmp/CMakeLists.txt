find_package(OpenMP REQUIRED COMPONENTS C)

set(templates ragged_tmpl.c sorted_tmpl.c unsorted_tmpl.c axis_tmpl.c
  segments_tmpl.c scalars_tmpl.c rows_tmpl.c wide_tmpl.c)

segsum_add_plugin(openmp FOLDER ${SEGSUM_PLUGIN_FOLDER} SOURCES plugin.c partition.c tasks.c
  LIBRARIES OpenMP::OpenMP_C)
segsum_add_templates(openmp openmp_portable SOURCES ${templates})
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  segsum_add_templates(openmp openmp_avx2 SOURCES ${templates}
    DEFINITIONS TIER_AVX2 OPTIONS -mavx2 -mbmi -mbmi2 -mpopcnt)
endif()
