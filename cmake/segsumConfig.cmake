# What find_package(segsum) gives: see docs/guides/install.md.
cmake_policy(VERSION 3.21)
include(${CMAKE_CURRENT_LIST_DIR}/segsumTargets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/../../../share/segsum/cmake/SegsumPlugin.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/../../../share/segsum/cmake/SegsumCuda.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/../../../share/segsum/cmake/SegsumNvcc.cmake)
_segsum_offer_nvcc(${CMAKE_CURRENT_LIST_DIR}/../../../..) # where pip puts it, beside this package
