cmake_minimum_required(VERSION 3.25)
project(Triga VERSION 0.1.0 LANGUAGES C CXX)

option(TRIGA_BUILD_TESTS "Build the tests" OFF)
option(TRIGA_WERROR "Treat compiler warnings as errors" OFF)
set(TRIGA_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")
include(TrigaOptions)
include(TrigaStarPU)
include(TrigaKernels)

add_subdirectory(runtime)
add_subdirectory(codelets)
add_subdirectory(apps)
add_subdirectory(tools/check)
add_subdirectory(tools/cli)

if(TRIGA_BUILD_TESTS)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tests)
endif()
