#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <limits>

#include "apps/mdp/iteration/iterate.hpp"
#include "apps/mdp/solve.hpp"

namespace triga::mdp {

inline constexpr std::int64_t usual_sweep_limit = 10'000'000;
/// Measuring a residual costs a fraction of a sweep, which is negligible over this many.
inline constexpr std::int64_t longest_batch = 32;

/// The most sweeps before the next residual. Few at first, when the rate of contraction says little.
constexpr std::int64_t most_in_batch(std::int64_t done) {
  return std::clamp<std::int64_t>(done / 2, 2, longest_batch);
}

/// When to stop sweeping.
struct Goal {
  /// Must fall to `target`. It includes the residual's rounding.
  std::function<double(const Residual&)> distance;
  double target = 0;
  /// A constant that brings every value nearer to the optimum, if one is known.
  std::function<double(const Residual&)> safe_shift;
  /// Give up at this count of sweeps.
  std::int64_t last_sweep = std::numeric_limits<std::int64_t>::max();
  /// Stands in for the options' iteration limit, if they have none.
  std::int64_t sweep_limit = usual_sweep_limit;
};

enum class Stop : std::uint8_t {
  reached,
  /// Rounding errors are as large as the residual.
  rounding,
  last_sweep,
  iteration_limit,
};

struct Outcome {
  Stop stop = Stop::reached;
  /// Of the last sweep, which was over all choices.
  Residual residual;
};

/// Sweeps by value iteration or by policy iteration with inexact evaluation. Every decision rests on
/// residuals alone, never on timings, so that every machine takes the same steps.
Outcome converge(Iterate& iterate, const Goal& goal, const Options& options, Progress& progress);

std::int64_t iterations_left(const Iterate& iterate, const Options& options,
                             std::int64_t sweep_limit = usual_sweep_limit);

/// A solution with the counts and the method filled in, and the shortfall if `stop` is the iteration limit.
Solution describe_effort(const Iterate& iterate, Stop stop);

}  // namespace triga::mdp
