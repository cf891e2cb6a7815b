#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "apps/advect/readers/read_problem.hpp"
#include "tools/cli/flags.hpp"

namespace triga::cli {

/// The flags of `triga advect` that say what the problem is.
struct AdvectInput {
  std::optional<std::string> example;
  std::vector<std::int64_t> cells;
  advect::ReadOptions reading;
  std::optional<std::int64_t> steps;
};

void declare_advect_input(Flags& command, AdvectInput& flags);

/// Throws `InputError` for flags that do not fit together.
void check_advect_input(const AdvectInput& flags);

}  // namespace triga::cli
