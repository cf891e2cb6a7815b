#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "runtime/support/numbers.hpp"
#include "runtime/vectors/partitioned_vector.hpp"

namespace triga::mdp {

using Policy = PartitionedVector<std::int32_t>;

/// Some sweeps in a row.
struct Sweeps {
  std::int64_t count = 1;
  /// Or else they are backups, over all choices.
  bool only_policy = false;
  /// The `Change` of the last one will be wanted.
  bool are_measured = false;
};

/// The coefficients of y = keep x + scale discount P x + earn r, for the P and r of a policy.
struct Step {
  double keep = 0;
  double scale = 1;
  double earn = 1;
};

/// How a sweep changed some values.
struct Change {
  double least = infinity;
  double greatest = -infinity;
  /// Of the values before and after. It is NaN unless all are finite.
  double magnitude = 0;

  void include(const Change& other) {
    least = std::min(least, other.least);
    greatest = std::max(greatest, other.greatest);
    if (other.magnitude > magnitude || std::isnan(other.magnitude)) magnitude = other.magnitude;
  }
};

}  // namespace triga::mdp
