#pragma once

#include "apps/solve/decomposition/solve.hpp"
#include "apps/solve/poisson/problem.hpp"

namespace triga::solve::poisson {

/// Visits the nodes whose level is -1, breadth first from `seeds`, and gives each its distance plus
/// `first_level`. Returns them in that order.
std::vector<Index> spread(const Mesh& mesh, std::vector<Index> seeds, Index first_level,
                          std::vector<Index>& levels);

/// Collective. Cuts the cells into at most `count` strips, each of which touches only the two beside it, and
/// assembles every other one by itself.
decomposition::Strips cut_into_strips(Runtime& runtime, const Mesh& mesh, Coefficients coefficients,
                                      int count);

}  // namespace triga::solve::poisson
