cmake_minimum_required(VERSION 3.25)
project(Triga VERSION 0.1.0 DESCRIPTION "Task runtime and solvers for CPUs, GPUs and MPI" LANGUAGES C CXX)

option(TRIGA_BUILD_TESTS "Build the tests" OFF)
option(TRIGA_INSTALL "Give Triga its install rules" ${PROJECT_IS_TOP_LEVEL})
option(TRIGA_PYTHON "Build the Python package" OFF)
option(TRIGA_UNITY_BUILD "Compile the sources of a folder as one unit" ON)
option(TRIGA_WERROR "Treat compiler warnings as errors" OFF)
set(TRIGA_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

# Another project builds only what it links.
if(NOT PROJECT_IS_TOP_LEVEL AND NOT TRIGA_INSTALL AND NOT TRIGA_BUILD_TESTS)
  set_directory_properties(PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

list(PREPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")
include(TrigaOptions)
include(TrigaStarPU)
include(TrigaExport)
include(TrigaKernels)
triga_prepare_kernels("${PROJECT_SOURCE_DIR}" "${triga_nvcc}" "${CMAKE_CUDA_ARCHITECTURES}")

add_subdirectory(runtime)
add_subdirectory(codelets)
add_subdirectory(apps)
add_subdirectory(perfmodels)
add_subdirectory(tools/check)
add_subdirectory(tools/report)
add_subdirectory(tools/cli)
add_subdirectory(tools/c)
# An interpreter cannot load a module that has sanitizers.
if(TRIGA_PYTHON OR (TRIGA_BUILD_TESTS AND NOT TRIGA_SANITIZE))
  add_subdirectory(tools/python)
endif()

if(TRIGA_BUILD_TESTS)
  enable_testing()
  # The emulator has the entry points of one version of CUDA.
  if(TRIGA_WITH_CUDA AND CUDAToolkit_VERSION_MAJOR EQUAL 13 AND NOT TRIGA_SANITIZE)
    add_subdirectory(tools/emulator)
  endif()
  add_subdirectory(examples)
  add_subdirectory(tests)
endif()

if(TRIGA_INSTALL)
  include(TrigaInstall)
endif()
