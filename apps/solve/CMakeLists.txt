triga_add_library(solve
  sparse_matrix.cpp)
target_link_libraries(triga_solve PUBLIC Triga::runtime Triga::formats)
