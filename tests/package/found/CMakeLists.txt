# Another project, which finds an installed Triga. tests/package/test_building_on.py builds it.
cmake_minimum_required(VERSION 3.25)
project(Found LANGUAGES CXX)

find_package(Triga 0.1 REQUIRED COMPONENTS runtime mdp)
add_executable(solvers solvers.cpp)
target_link_libraries(solvers PRIVATE Triga::mdp Triga::gemm Triga::advect Triga::solve Triga::poisson Triga::hydro)

find_package(MPI REQUIRED)
add_executable(host host.cpp)
triga_add_kernels(host shift.hpp)
target_link_libraries(host PRIVATE Triga::program MPI::MPI_CXX)

add_executable(manual_names manual_names.cpp)
triga_add_kernels(manual_names manual_kernels.hpp)
target_link_libraries(manual_names PRIVATE Triga::runtime Triga::program Triga::mdp Triga::advect Triga::hydro Triga::gemm
  Triga::solve Triga::decomposition Triga::poisson Triga::c Triga::codelets)

# The test copies this from docs/device-matrix.md.
add_executable(triangle "${TRIANGLE}")
target_link_libraries(triangle PRIVATE Triga::codelets)
