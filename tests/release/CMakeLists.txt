# templates/ holds the first release's templates as users copied them: never edit those.
set(folder ${PROJECT_BINARY_DIR}/tests/release/plugins)

foreach(plugin templates/plugin.c everything.c)
  cmake_path(GET plugin STEM name)
  foreach(build released recompiled)
    segsum_add_plugin(${build}-${name} SOURCES ${plugin} FOLDER ${folder} LIBRARIES ${CMAKE_DL_LIBS}
      DEFINITIONS SERIAL_PATH="${SEGSUM_PLUGIN_FOLDER}/serial.so")
  endforeach()
  target_include_directories(released-${name} BEFORE PRIVATE ../library/abi1)
endforeach()

segsum_add_plugin(recompiled-xpu SOURCES templates/xpu_plugin.c LIBRARIES segsum::xpu FOLDER ${folder})
segsum_add_cuda_plugin(recompiled-cuda SOURCES templates/plugin.cu EMULATED FOLDER ${folder})
if(TARGET recompiled-cuda)
  set_target_properties(recompiled-cuda PROPERTIES EXCLUDE_FROM_ALL ON) # only its twin is run
endif()

segsum_add_unit_test(test_release_cases.c segsum_cases)
# These add no code of ours to what the sanitizers see in other tests.
if(NOT SEGSUM_SANITIZE)
  segsum_add_command_test(test_release_plugins.py)
endif()
