#pragma once

#include <functional>
#include <limits>
#include <vector>

#include "apps/mdp/iteration/converge.hpp"

namespace triga::mdp {

/// As a share of the greatest value, the least tolerance that rewards in twice the precision reliably allow.
inline constexpr double finest_share = 0x1p-70;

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

/// The same for a part of the model, as a model of its own whose iterate stands at 0.
using PartSolver =
    std::function<Estimate(Iterate& part, const Options& options, double tolerance, Progress& progress)>;

/// Collective. Meets both tolerances: it asks `solver` for an ever smaller absolute one, and leaves to
/// interval iteration, or where that is slow to `part_solver`, the values that are too small even for that.
/// Fills in the values, policy, bounds and effort, and finishes the journal.
Solution solve_to_tolerances(Iterate& iterate, const Options& options, const AbsoluteSolver& solver,
                             const PartSolver& part_solver);

}  // namespace triga::mdp
