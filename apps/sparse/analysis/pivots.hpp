#pragma once

#include <vector>

#include "apps/sparse/analysis/interior.hpp"
#include "apps/sparse/analysis/scaling.hpp"

namespace triga::sparse {

/// Where the pivots are likely to be. An empty list changes nothing.
struct Pivots {
  Scaling scaling;
  std::vector<Index> column_of_row;
  std::vector<Index> partners;
};

/// In the numbers of the whole matrix. Throws `SingularMatrix` if the interior has no pivot for some row.
Pivots find_pivots(const SparseMatrix& whole, const Interior& interior, Method method);

}  // namespace triga::sparse
