#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "apps/advect/problem.hpp"

namespace triga::advect {

struct Example {
  Problem problem;
  /// As published.
  std::int64_t steps = 0;
};

/// "cone" or "sphere", from Jaruga et al. 2015 (doi:10.5194/gmd-8-1005-2015), or "waves". Throws
/// `InputError`.
Example make_example(std::string_view name);

/// A smooth field in a periodic flow that blows both ways along every axis, on a grid of any shape.
Example make_waves(std::span<const std::int64_t> shape);

}  // namespace triga::advect
