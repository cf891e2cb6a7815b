#pragma once

#include <filesystem>

#include "perfmodels/platform.hpp"
#include "runtime/dry_run/task_graph.hpp"

namespace triga::perfmodels {

/// Describes `nodes` nodes with the workers of `graph`: to SimGrid in platform.xml and hosts, and to StarPU's
/// schedulers in bus/node.*. Throws `Error` if a file cannot be written.
void write_platform_files(const std::filesystem::path& folder, const Platform& platform, int nodes,
                          const TaskGraph& graph);

}  // namespace triga::perfmodels
