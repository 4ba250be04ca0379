# Lies in a Python environment's share/cmake/segsum, and leads to the package that pip installed.
file(GLOB _segsum_configs
  "${CMAKE_CURRENT_LIST_DIR}/../../../lib*/python3*/*-packages/segsum/lib/cmake/segsum/segsumConfig.cmake")
if(_segsum_configs)
  list(GET _segsum_configs 0 _segsum_config)
  include("${_segsum_config}")
else()
  set(segsum_FOUND FALSE)
  set(segsum_NOT_FOUND_MESSAGE "Set segsum_DIR to the folder lib/cmake/segsum of segsum.get_prefix().")
endif()
