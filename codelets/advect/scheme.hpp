#pragma once

#include <cstdint>

namespace triga::advect {

/// A variant of MPDATA.
struct Scheme {
  static constexpr std::int32_t most_iterations = 100;
  static constexpr double huge_value = 1e80;

  /// Passes in a step; 1 is donor-cell.
  std::int32_t iterations = 2;
  bool nonoscillatory = false;
  /// The third and later passes then vanish.
  bool infinite_gauge = false;
  /// Takes the slopes from |psi|.
  bool variable_sign = false;
  bool divergent_flow = false;
  /// Must be set if the tracer reaches `huge_value`, whose cube is near the largest double. It is slower.
  bool has_huge_values = false;
};

}  // namespace triga::advect
