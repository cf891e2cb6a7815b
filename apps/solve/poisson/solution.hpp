#pragma once

#include "apps/solve/poisson/problem.hpp"
#include "runtime/io/output_file.hpp"

namespace triga::solve::poisson {

struct Solution {
  /// At each node.
  std::vector<double> u;
  /// u less the exact solution, if that is known.
  std::vector<double> error;
  double max_error = 0;
  /// By the trapezoidal rule on each cell.
  double l2_error = 0;
};

/// Joins the given values with `x`, which has one for each unknown.
Solution complete(const Problem& problem, const Mesh& mesh, const Coefficients& coefficients,
                  std::span<const double> x);

/// Writes `u` and any `error` at the nodes and each cell's physical `group`, and commits the file.
void write_vtu(io::OutputFile& file, const Mesh& mesh, const Solution& solution);

}  // namespace triga::solve::poisson
