# Run at every build, so that results name the commit that was built and not the one configured.
set(COMMIT unknown)
if(EXISTS ${SOURCE}/.git)
  execute_process(COMMAND git describe --always --dirty --abbrev=12 --exclude=*
    WORKING_DIRECTORY ${SOURCE} OUTPUT_VARIABLE described OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
if(described)
  set(COMMIT ${described})
endif()
string(STRIP "${FLAGS}" FLAGS)
configure_file(${SOURCE}/reports/this_build.c.in ${OUTPUT} @ONLY ESCAPE_QUOTES)
