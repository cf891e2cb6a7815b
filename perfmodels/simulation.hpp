#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "perfmodels/forecast.hpp"
#include "perfmodels/platform.hpp"
#include "runtime/dry_run/task_graph.hpp"

namespace triga::perfmodels {

/// `TRIGA_SIMULATOR`, or else the module beside this program, which a checkout builds on the first call.
/// Throws `Error` if there is none.
std::filesystem::path find_simulator();

/// Runs a graph on each node of the platform, under StarPU's own schedulers on SimGrid. Throws `Error` if the
/// simulator fails.
std::vector<Forecast> simulate(const Platform& platform, std::span<const TaskGraph> graphs);

}  // namespace triga::perfmodels
