#pragma once

#include <functional>
#include <limits>
#include <vector>

#include "apps/mdp/converge.hpp"

namespace triga::mdp {

/// What a solver finds for one absolute tolerance. The vectors cover the iterate's first share.
struct Estimate {
  std::vector<double> values;
  std::vector<std::int32_t> policy;
  /// Bounds the error of every value before it was rounded to a double, and after.
  double radius = std::numeric_limits<double>::infinity();
  double error_bound = std::numeric_limits<double>::infinity();
  Stop stop = Stop::reached;
};

/// Goes on from where the iterate stands. It calls `Journal::pass_absolute_end` before it reads the values.
using AbsoluteSolver = std::function<Estimate(double tolerance, Progress& progress)>;

/// Collective. Meets both tolerances: it asks `solver` for an ever smaller absolute one, and leaves to
/// interval iteration the values that are too small even for that. Fills in the values, policy, bounds and
/// effort, and finishes the journal.
Solution solve_to_tolerances(Iterate& iterate, const Options& options, const AbsoluteSolver& solver);

}  // namespace triga::mdp
