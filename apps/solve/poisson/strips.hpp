#pragma once

#include "apps/solve/decomposition/solve.hpp"
#include "apps/solve/poisson/problem.hpp"

namespace triga::solve::poisson {

/// Collective. Cuts the cells into at most `count` strips, each of which touches only the two beside it, and
/// assembles every other one by itself.
decomposition::Strips cut_into_strips(Runtime& runtime, const Mesh& mesh, Coefficients coefficients,
                                      int count);

}  // namespace triga::solve::poisson
