# Part of Triga's build, and also a project of its own against an installation.
if(NOT TARGET Triga::runtime)
  cmake_minimum_required(VERSION 3.25)
  project(TrigaExamples CXX)
  find_package(Triga REQUIRED)
endif()

add_executable(example-pi pi/main.cpp)
triga_add_kernels(example-pi pi/quadrature.hpp)
target_link_libraries(example-pi PRIVATE Triga::runtime)

add_executable(example-heat heat/main.cpp)
triga_add_kernels(example-heat heat/diffusion.hpp)
target_link_libraries(example-heat PRIVATE Triga::runtime)

if(COMMAND triga_enable_warnings)
  triga_enable_warnings(example-pi)
  triga_enable_warnings(example-heat)
endif()
