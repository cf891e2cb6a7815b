triga_add_library(codelets)
triga_add_kernels(triga_codelets
  dense/vector.hpp
  mdp/dense_sweep.hpp
  mdp/reshape.hpp
  mdp/sliced_sweep.hpp
  mdp/sparse_sweep.hpp)
target_link_libraries(triga_codelets PUBLIC Triga::runtime)
