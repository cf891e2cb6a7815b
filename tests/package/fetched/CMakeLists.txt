# Another project, which fetches Triga and builds the tutorial. tests/package/test_building_on.py builds it.
cmake_minimum_required(VERSION 3.25)
project(Fetched LANGUAGES CXX)

set(settings CMAKE_BUILD_TYPE CMAKE_CXX_FLAGS CMAKE_CXX_STANDARD CMAKE_CXX_COMPILER_LAUNCHER CMAKE_MODULE_PATH
  CMAKE_PREFIX_PATH CMAKE_POSITION_INDEPENDENT_CODE CMAKE_EXPORT_COMPILE_COMMANDS CMAKE_CUDA_ARCHITECTURES
  CMAKE_INSTALL_RPATH BUILD_SHARED_LIBS BUILD_TESTING CPACK_PACKAGE_NAME)
foreach(name IN LISTS settings)
  set(before_${name} "${${name}}")
endforeach()

include(FetchContent)
FetchContent_Declare(Triga GIT_REPOSITORY "${TRIGA_URL}" GIT_TAG "${TRIGA_COMMIT}" OVERRIDE_FIND_PACKAGE)
FetchContent_MakeAvailable(Triga)

foreach(name IN LISTS settings)
  if(NOT "${${name}}" STREQUAL "${before_${name}}")
    message(FATAL_ERROR "Triga changed ${name} to ${${name}}")
  endif()
endforeach()
foreach(library IN ITEMS runtime program mdp gemm advect solve poisson hydro)
  if(NOT TARGET Triga::${library})
    message(FATAL_ERROR "There is no Triga::${library}")
  endif()
endforeach()

add_subdirectory(../../../examples/tutorial tutorial)
