#pragma once

#include <cstdint>
#include <vector>

#include "apps/mdp/iteration/converge.hpp"

namespace triga::mdp {

/// Bounds on the optimal values of a `Bellman`, for its iterate's first share.
struct Intervals {
  std::vector<double> lower;
  std::vector<double> upper;
  /// It attains the lower bounds.
  std::vector<std::int32_t> policy;
};

/// Collective. Narrows the intervals until each is within the tolerances, or a sweep takes no more than
/// the share `pace` off any. Every value keeps its own precision, however small it is beside the others, but
/// converges as in value iteration. The sweeps count as the iterate's, whose values stay as they are.
Stop narrow_intervals(Iterate& iterate, Intervals& intervals, const Options& options, double pace,
                      Progress& progress);

}  // namespace triga::mdp
