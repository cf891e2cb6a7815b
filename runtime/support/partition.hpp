#pragma once

// Sharing work out between unlike takers, be they workers, ranks or nodes: in ranges that follow weights, or
// task by task to the earliest finish.

#include <cstdint>
#include <span>
#include <vector>

#include "runtime/support/index_range.hpp"

namespace triga {

/// Where each share ends when an amount that can be cut anywhere is split in proportion to `weights`.
std::vector<double> exact_share_ends(double amount, std::span<const double> weights);

/// The same for `count` equal things. No share is empty unless the things are too few. Equal weights give
/// shares that differ by at most one, the larger ones first.
std::vector<std::int64_t> share_ends(std::int64_t count, std::span<const double> weights);

/// The same for a row of things with the given `costs`. Each goes to the share that holds its middle, but no
/// share is empty unless the things are too few.
std::vector<std::int64_t> share_ends_by_cost(std::span<const double> costs, std::span<const double> weights);

/// `whole`, cut as `share_ends` says.
std::vector<IndexRange> split_by_weight(IndexRange whole, std::span<const double> weights);

/// Gives each task to the worker that would finish it first, and among equals to the first of them.
class ListScheduler {
 public:
  /// A worker whose speed is 0 gets a task only if all are so, and never finishes it.
  explicit ListScheduler(std::vector<double> speeds);
  /// With `tasks` tasks of cost 1 assigned, each of which takes `seconds` on the workers.
  static ListScheduler with_equal_tasks(std::span<const double> seconds, std::int64_t tasks);

  /// Returns the worker.
  int assign(double cost);

  /// The sum of the costs that each worker has.
  [[nodiscard]] const std::vector<double>& loads() const { return loads_; }
  /// When the last task ends.
  [[nodiscard]] double makespan() const;

 private:
  std::vector<double> speeds_;
  std::vector<double> loads_;
};

/// The least time for which `fits` is true, to a small fraction. It must be true of `enough`.
template <class Fits>
double least_makespan(double enough, Fits fits) {
  double too_little = 0;
  for (int halving = 0; halving < 40; ++halving) {
    const double middle = (too_little + enough) / 2;
    (fits(middle) ? enough : too_little) = middle;
  }
  return enough;
}

}  // namespace triga
