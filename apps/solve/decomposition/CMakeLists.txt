triga_add_library(decomposition
  corrections.cpp
  distributed_matrix.cpp
  dirichlet_neumann.cpp
  error_bound.cpp
  iteration.cpp
  layout.cpp
  local_solver.cpp
  partition.cpp
  scaled_system.cpp
  schur.cpp
  schwarz.cpp
  solve.cpp)
target_link_libraries(triga_decomposition PUBLIC Triga::solve PRIVATE Triga::codelets Triga::krylov "${TRIGA_METIS}")
target_include_directories(triga_decomposition SYSTEM PRIVATE "${TRIGA_METIS_INCLUDE}")
