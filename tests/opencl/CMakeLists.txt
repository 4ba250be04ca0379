if(NOT TARGET opencl_host)
  message(FATAL_ERROR "The tests need the OpenCL headers and ICD loader")
endif()
get_target_property(program opencl_host OPENCL_PROGRAM)

# The plugin, with the text RIGHT of its kernels replaced by WRONG.
function(plant name right wrong)
  string(REPLACE "${right}" "${wrong}" planted "${program}")
  if(planted STREQUAL program)
    message(FATAL_ERROR "${name}: the kernels no longer contain: ${right}")
  endif()
  segsum_add_opencl_plugin(${name} "${planted}" ${SEGSUM_TEST_PLUGINS})
endfunction()

plant(opencl_missing_barrier
  "barrier(CLK_LOCAL_MEM_FENCE);\n        memory->tails[item] = tail;" "memory->tails[item] = tail;")
plant(opencl_out_of_bounds "load_last(from, room)" "vload8(0, from)")
plant(opencl_misspelt "static long axis_end" "static lung axis_end")

segsum_add_opencl_plugin(opencl_modest "${program}" ${SEGSUM_TEST_PLUGINS})
target_sources(opencl_modest PRIVATE modest_device.c)
target_link_options(opencl_modest PRIVATE
  LINKER:--wrap=clGetDeviceInfo,--wrap=clGetKernelWorkGroupInfo,--wrap=clEnqueueNDRangeKernel)

segsum_add_unit_test(test_opencl_device.c segsum_core)
add_dependencies(test_opencl_device opencl opencl_misspelt opencl_modest)
if(SEGSUM_SANITIZE)
  # A sanitizer sees only the host's code, which the other tests reach with far less compiling.
  segsum_add_command_test(test_opencl_commands.py -k "not corpus and not sweeps")
else()
  segsum_add_command_test(test_opencl_commands.py)
endif()
set_property(TEST test_opencl_device test_opencl_commands APPEND PROPERTY ENVIRONMENT
  LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/leaks.supp:print_suppressions=0)

# Oclgrind preloads its runtime, and a sanitizer insists on coming first.
if(NOT SEGSUM_SANITIZE)
  segsum_add_command_test(test_oclgrind.py)
  find_program(SEGSUM_OCLGRIND oclgrind)
  if(NOT SEGSUM_OCLGRIND) # Debian 13 has none
    set_property(TEST test_oclgrind PROPERTY DISABLED ON)
  endif()
endif()
