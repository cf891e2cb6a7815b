#pragma once

#include "apps/solve/poisson/problem.hpp"
#include "runtime/runtime.hpp"

namespace triga::solve::poisson {

/// For the unknowns alone. The matrix is exactly symmetric, and stores no zero off its diagonal.
struct LinearSystem {
  SparseMatrix stiffness;
  std::vector<double> load;
};

/// Collective. Each rank assembles a share of the rows, a task for each tile, and all get the whole. The bits
/// do not depend on devices, tiles or ranks.
LinearSystem assemble(Runtime& runtime, const Mesh& mesh, const Coefficients& coefficients);

}  // namespace triga::solve::poisson
