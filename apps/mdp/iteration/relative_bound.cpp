#include "apps/mdp/iteration/relative_bound.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "runtime/all_reduce.hpp"

namespace triga::mdp {
namespace {

/// Gains and losses have cancelled in a value that is no more than this share of the greatest.
constexpr double cancelled_share = 0x1p-40;

}  // namespace

void set_relative_bound(Solution& solution, std::span<const double> errors, const ModelSummary& summary,
                        double tolerance, Ranks& ranks) {
  double greatest = 0;
  for (const double value : solution.values) greatest = std::max(greatest, std::abs(value));
  const double cancelled =
      summary.has_rewards_of_both_signs() ? cancelled_share * max_over(ranks, greatest) : 0;

  double relative = 0;
  double near_zero = 0;
  for (std::size_t own = 0; own < errors.size(); ++own) {
    const double size = std::abs(solution.values[own]);
    const double error = errors[own];
    const double share = size > error ? error / (size - error) : std::numeric_limits<double>::infinity();
    if (share > tolerance && (error <= underflow_error || size + error <= cancelled)) {
      near_zero = std::max(near_zero, error);
    } else {
      relative = std::max(relative, share);
    }
  }
  solution.relative_error_bound = max_over(ranks, relative);
  solution.error_bound_near_zero = max_over(ranks, near_zero);
}

}  // namespace triga::mdp
