#pragma once

#include <string_view>

#include "apps/solve/sparse_types.hpp"

namespace triga::solve {

/// Seven-point differences on a cube of `edge`^3 unknowns with Dirichlet boundaries. "poisson" is the
/// negative Laplacian; "convection" adds upwind convection by a rotating flow. Throws `InputError`.
SparseMatrix example_matrix(std::string_view name, std::int64_t edge);

}  // namespace triga::solve
