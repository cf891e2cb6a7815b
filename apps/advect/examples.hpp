#pragma once

#include <cstdint>
#include <string_view>

#include "apps/advect/problem.hpp"

namespace triga::advect {

struct Example {
  Problem problem;
  /// As published.
  std::int64_t steps = 0;
};

/// "cone" or "sphere", from Jaruga et al. 2015 (doi:10.5194/gmd-8-1005-2015). Throws `InputError`.
Example make_example(std::string_view name);

}  // namespace triga::advect
