add_library(segsum_sdk INTERFACE)
add_library(segsum::sdk ALIAS segsum_sdk)
target_include_directories(segsum_sdk INTERFACE ${PROJECT_SOURCE_DIR}/include include)

add_subdirectory(xpu)

# segsum_add_missing_plugin(NAME REASON): a built-in plugin that only says why it was not built.
function(segsum_add_missing_plugin name reason)
  segsum_add_plugin(${name} SOURCES ${PROJECT_SOURCE_DIR}/sdk/missing_plugin.c
    DEFINITIONS MISSING_NAME="${name}" MISSING_REASON="${reason}" FOLDER ${SEGSUM_PLUGIN_FOLDER})
endfunction()

segsum_add_plugin(mykernel SOURCES templates/plugin.c FOLDER ${PROJECT_BINARY_DIR}/templates)
segsum_add_own_cuda_plugin(mycudakernel SOURCES templates/plugin.cu
  FOLDER ${PROJECT_BINARY_DIR}/templates)
