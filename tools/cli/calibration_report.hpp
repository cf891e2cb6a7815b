#pragma once

#include <vector>

#include "perfmodels/calibration.hpp"
#include "tools/cli/command.hpp"

namespace triga::cli {

inline constexpr double default_calibration_seconds = 75;

/// Collective. Times the runtime's own codelets and those of `workloads`, and says what was done.
Report report_calibration(Runtime& runtime, std::vector<perfmodels::Workload> workloads, double seconds);

}  // namespace triga::cli
