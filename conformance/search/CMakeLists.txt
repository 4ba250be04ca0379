add_library(segsum_search STATIC
  edits.c random_case.c random_indices.c random_values.c shrink.c)
target_link_libraries(segsum_search PUBLIC segsum_harness)
