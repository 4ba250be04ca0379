add_library(segsum_base STATIC
  allowance.c early_end.c json_fields.c json_read.c json_write.c message.c progress.c signal_name.c
  statistics.c text.c whole_file.c)
target_include_directories(segsum_base PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(segsum_base PUBLIC cjson m)
