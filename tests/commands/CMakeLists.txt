find_package(Threads REQUIRED)

set(serial SERIAL_PATH="${SEGSUM_PLUGIN_FOLDER}/serial.so")
segsum_add_plugin(narrow SOURCES plugins/narrow.c FOLDER ${SEGSUM_TEST_PLUGINS})
segsum_add_plugin(slim_halves SOURCES plugins/slim_halves.c FOLDER ${SEGSUM_TEST_PLUGINS})
segsum_add_plugin(deferred SOURCES plugins/deferred.c FOLDER ${SEGSUM_TEST_PLUGINS}
  LIBRARIES segsum_core DEFINITIONS ${serial})
segsum_add_plugin(steady SOURCES plugins/scripted.c FOLDER ${SEGSUM_TEST_PLUGINS}
  LIBRARIES segsum_core Threads::Threads DEFINITIONS ${serial} NAME="steady" MOOD_VARIABLE="STEADY_MOOD")
segsum_add_plugin(moody SOURCES plugins/scripted.c FOLDER ${SEGSUM_TEST_PLUGINS}
  LIBRARIES segsum_core Threads::Threads DEFINITIONS ${serial} NAME="moody" MOOD_VARIABLE="MOOD")
add_executable(made-up-clock-worker made_up_clock.c ${PROJECT_SOURCE_DIR}/harness/worker/main.c)
target_link_libraries(made-up-clock-worker PRIVATE segsum_worker_loop)
set_target_properties(made-up-clock-worker PROPERTIES
  ENABLE_EXPORTS ON RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
segsum_add_missing_plugin(unbuilt "built without its toolkit" FOLDER ${SEGSUM_TEST_PLUGINS})

segsum_add_plugin(picky SOURCES plugins/picky.c FOLDER ${SEGSUM_TEST_PLUGINS}
  LIBRARIES segsum_core DEFINITIONS ${serial})

segsum_add_plugin(neighbourly SOURCES plugins/neighbourly.c FOLDER ${SEGSUM_TEST_PLUGINS}
  LIBRARIES segsum_core DEFINITIONS ${serial})

segsum_add_plugin(claimer SOURCES plugins/claimer.c FOLDER ${SEGSUM_TEST_PLUGINS}
  LIBRARIES segsum_core DEFINITIONS ${serial})

foreach(test usage run check jobs sweeps claim_rules claim_hints width_multiples plugin_path policy bench interruptions)
  segsum_add_command_test(test_${test}.py)
endforeach()
segsum_add_command_test(test_apart_axes.py)
segsum_add_command_test(test_profile.py)
if(CMAKE_CUDA_COMPILER_LOADED)
  segsum_add_command_test(test_long_unsorted_sums.py)
else()
  segsum_add_command_test(test_long_unsorted_sums.py -k "not cuda")
endif()

if(SEGSUM_SANITIZE)
  # Sanitized workers are slow to start, so one gate stands for each way that a gate can end.
  segsum_add_command_test(test_gate.py -k "one_slow or baseline_fails or must_conform or too_short or policy_can or stalls")
else()
  segsum_add_command_test(test_gate.py)
  segsum_add_command_test(test_gate_workloads.py)
  segsum_add_command_test(test_log_text.py)
  segsum_add_command_test(test_threads.py)
  # A sanitizer bears neither another malloc() nor a limit on addresses.
  add_library(cramped MODULE cramped.c)
  target_link_libraries(cramped PRIVATE segsum::sdk ${CMAKE_DL_LIBS})
  set_target_properties(cramped PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  segsum_add_command_test(test_limits.py)
  # A sanitizer would answer some of these mistakes before the checker could.
  segsum_add_command_test(test_faulty_plugins.py)
  segsum_add_command_test(test_far_tables.py)
endif()
