triga_add_library(solve
  accuracy.cpp
  examples.cpp
  exercise.cpp
  factor_file.cpp
  factorisation.cpp
  matrix_files.cpp
  refinement.cpp
  rehearse.cpp
  residual.cpp
  schur_complement.cpp)
target_link_libraries(triga_solve PUBLIC Triga::sparse)
