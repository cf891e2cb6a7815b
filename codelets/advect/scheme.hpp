#pragma once

#include <cstdint>

namespace triga::advect {

/// A variant of MPDATA.
struct Scheme {
  static constexpr std::int32_t most_iterations = 100;

  /// Passes in a step; 1 is donor-cell.
  std::int32_t iterations = 2;
  bool nonoscillatory = false;
  /// The third and later passes then vanish.
  bool infinite_gauge = false;
  /// Takes the slopes from |psi|.
  bool variable_sign = false;
  bool divergent_flow = false;
  /// Weakens the corrective pass where the wind diverges, as the infinite gauge needs in order to be stable.
  bool is_damped = false;
  /// The tracer is constant along the flow. With `divergent_flow` it is always damped.
  bool mixing_ratio = false;

  [[nodiscard]] std::int32_t passes() const { return infinite_gauge && iterations > 2 ? 2 : iterations; }
};

}  // namespace triga::advect
