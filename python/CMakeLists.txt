# The package's folder is an installed prefix, with the binding and the Python files at its top.
set(package ${PROJECT_BINARY_DIR}/python/segsum)

add_library(segsum_binding MODULE
  binding/arrays.c binding/dlpack.c binding/errors.c binding/module.c)
target_link_libraries(segsum_binding PRIVATE segsum::segsum segsum_core Python::Module)
# With the stable ABI, one wheel serves every Python from 3.9 on.
target_compile_definitions(segsum_binding PRIVATE
  Py_LIMITED_API=0x03090000 PY_SSIZE_T_CLEAN SEGSUM_VERSION="${PROJECT_VERSION}")
set_target_properties(segsum_binding PROPERTIES PREFIX "" OUTPUT_NAME _binding SUFFIX .abi3.so
  LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH $ORIGIN/lib)

if(SKBUILD)
  install(TARGETS segsum_binding DESTINATION .)
  # CMake searches beside each folder on PATH, so an active environment needs no setting.
  install(FILES segsumConfig.cmake ${PROJECT_BINARY_DIR}/segsumConfigVersion.cmake
    DESTINATION ${SKBUILD_DATA_DIR}/share/cmake/segsum)
else()
  # build/python can go on PYTHONPATH.
  file(GLOB sources CONFIGURE_DEPENDS segsum/*.py)
  file(MAKE_DIRECTORY ${package})
  foreach(path ${sources} ${PROJECT_BINARY_DIR}/bin ${PROJECT_BINARY_DIR}/lib
      ${PROJECT_SOURCE_DIR}/include)
    cmake_path(GET path FILENAME name)
    file(CREATE_LINK ${path} ${package}/${name} SYMBOLIC)
  endforeach()
endif()
