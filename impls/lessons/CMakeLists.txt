set(files 1_thread_per_row 2_warp_per_row 3_block_per_row 4_atomic_scatter 5_merge_path)
set(plugins thread-per-row warp-per-row block-per-row atomic-scatter merge-path-cuda)
foreach(file plugin IN ZIP_LISTS files plugins)
  segsum_add_own_cuda_plugin(${plugin} SOURCES ${file}.cu FOLDER ${PROJECT_BINARY_DIR}/lessons)
endforeach()
segsum_add_plugin(merge-path SOURCES merge_path.c LIBRARIES OpenMP::OpenMP_C
  FOLDER ${PROJECT_BINARY_DIR}/lessons)
