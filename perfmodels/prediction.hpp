#pragma once

#include "perfmodels/forecast.hpp"
#include "perfmodels/platform.hpp"
#include "runtime/dry_run/task_graph.hpp"

namespace triga::perfmodels {

/// Gives each task, as it becomes ready, to the worker that would end it first. It sees one rank, and takes
/// the others to keep pace with it.
Forecast predict(const TaskGraph& graph, const Platform& platform);

}  // namespace triga::perfmodels
