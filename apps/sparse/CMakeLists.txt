find_path(TRIGA_METIS_INCLUDE metis.h REQUIRED)
find_path(TRIGA_AMD_INCLUDE camd.h PATH_SUFFIXES suitesparse REQUIRED)
find_library(TRIGA_METIS metis REQUIRED)
find_library(TRIGA_AMD amd REQUIRED)
find_library(TRIGA_CAMD camd REQUIRED)

triga_add_library(sparse
  analysis/analysis.cpp
  analysis/assembly_tree.cpp
  analysis/elimination_tree.cpp
  analysis/graph.cpp
  analysis/matching.cpp
  analysis/ordering.cpp
  analysis/ordering_choice.cpp
  analysis/pivots.cpp
  analysis/scaling.cpp
  analysis/separators.cpp
  analysis/singletons.cpp
  executor.cpp
  numeric/factor.cpp
  numeric/host_share.cpp
  numeric/plan.cpp
  numeric/problem.cpp
  numeric/substitute.cpp
  numeric/subtree.cpp
  numeric/subtree_solve.cpp
  numeric/swept_vectors.cpp
  numeric/tiled_assembly.cpp
  numeric/tiled_factor.cpp
  numeric/tiled_solve.cpp
  permuted_factor.cpp
  sparse_matrix.cpp)
target_include_directories(triga_sparse SYSTEM PRIVATE "${TRIGA_METIS_INCLUDE}" "${TRIGA_AMD_INCLUDE}")
target_link_libraries(triga_sparse
  PUBLIC Triga::runtime Triga::formats Triga::sparse_codelets
  PRIVATE Triga::dense "${TRIGA_METIS}" "${TRIGA_AMD}" "${TRIGA_CAMD}")
