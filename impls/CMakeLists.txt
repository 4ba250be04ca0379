add_subdirectory(serial)
