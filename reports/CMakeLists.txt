add_library(segsum_reports STATIC
  json_read.c
  message.c
  whole_file.c)
target_include_directories(segsum_reports PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(segsum_reports PUBLIC segsum::sdk cjson m)
