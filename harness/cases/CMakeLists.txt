add_library(segsum_cases STATIC
  case_build.c case_save.c case_set.c drawn_indices.c fields.c zipf.c generators.c length_table.c lengths.c npy.c reserved_files.c
  shape_rule.c tensor_file.c tensor_source.c)
target_link_libraries(segsum_cases PUBLIC segsum_harness)
# A fused multiply-add rounds differently, and generators must agree on every machine.
target_compile_options(segsum_cases PRIVATE -ffp-contract=off)
