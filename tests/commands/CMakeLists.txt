set(serial SERIAL_PATH="${SEGSUM_PLUGIN_FOLDER}/serial.so")
segsum_add_plugin(narrow SOURCES plugins/narrow.c FOLDER ${SEGSUM_TEST_PLUGINS})
segsum_add_plugin(deferred SOURCES plugins/deferred.c FOLDER ${SEGSUM_TEST_PLUGINS}
  LIBRARIES segsum_core DEFINITIONS ${serial})
segsum_add_plugin(steady SOURCES plugins/scripted.c FOLDER ${SEGSUM_TEST_PLUGINS}
  LIBRARIES segsum_core DEFINITIONS ${serial} NAME="steady" MOOD_VARIABLE="STEADY_MOOD")
segsum_add_plugin(moody SOURCES plugins/scripted.c FOLDER ${SEGSUM_TEST_PLUGINS}
  LIBRARIES segsum_core DEFINITIONS ${serial} NAME="moody" MOOD_VARIABLE="MOOD")

foreach(test usage run check bench gate)
  segsum_add_command_test(test_${test}.py)
endforeach()

# A sanitizer would answer some of these mistakes before the checker could.
if(NOT SEGSUM_SANITIZE)
  segsum_add_command_test(test_faulty_plugins.py)
  segsum_add_command_test(test_gate_against.py)
endif()
