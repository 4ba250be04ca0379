foreach(lesson thread-per-row warp-per-row atomic-scatter)
  string(REPLACE - _ file ${lesson}.cu)
  segsum_add_own_cuda_plugin(${lesson} SOURCES ${file} FOLDER ${PROJECT_BINARY_DIR}/lessons)
endforeach()
segsum_add_plugin(merge-path SOURCES merge_path.c LIBRARIES OpenMP::OpenMP_C
  FOLDER ${PROJECT_BINARY_DIR}/lessons)
