# The tests build this plugin themselves. As a target it is held to the project's warnings.
segsum_add_plugin(history_kernel SOURCES kernel.c FOLDER ${SEGSUM_TEST_PLUGINS})

segsum_add_command_test(test_history_files.py)
if(NOT SEGSUM_SANITIZE)
  segsum_add_command_test(test_history_of_commits.py)
endif()
