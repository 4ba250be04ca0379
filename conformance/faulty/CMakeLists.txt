# Every `const variant some_name` in these files becomes faulty/some-name.so.
set(catalogue control.c segments.c launches.c vectors.c widths.c paths.c shortcuts.c samples.c
  arithmetic.c halves.c extremes.c comparisons.c means.c bags.c offsets.c indices.c memory.c
  caches.c state.c threads.c process.c)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${catalogue})

# Without the tests, they are built only on request: cmake --build build --target faulty
if(NOT SEGSUM_TESTS)
  set_property(DIRECTORY PROPERTY EXCLUDE_FROM_ALL ON)
endif()

# The checker has to catch these mistakes unaided, so no sanitizer may get there first.
add_compile_options(-fno-sanitize=all)
add_link_options(-fno-sanitize=all)

find_package(OpenMP REQUIRED COMPONENTS C)
add_library(faulty_catalogue STATIC kernel.c reducer.c table.c ${catalogue})
target_link_libraries(faulty_catalogue PRIVATE segsum::sdk OpenMP::OpenMP_C m)

foreach(source ${catalogue})
  file(STRINGS ${source} definitions REGEX "^const variant ")
  list(TRANSFORM definitions REPLACE "^const variant ([a-z0-9_]+) .*" "\\1")
  foreach(variant ${definitions})
    string(REPLACE _ - name ${variant})
    segsum_add_plugin(faulty-${name} SOURCES plugin.c FOLDER ${PROJECT_BINARY_DIR}/faulty
      LIBRARIES faulty_catalogue DEFINITIONS VARIANT=${variant} VARIANT_NAME="${name}")
    set_target_properties(faulty-${name} PROPERTIES OUTPUT_NAME ${name})
    list(APPEND plugins faulty-${name})
  endforeach()
endforeach()
add_custom_target(faulty)
add_dependencies(faulty ${plugins})
