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
