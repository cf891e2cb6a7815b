#pragma once

#include <span>

#include "perfmodels/forecast.hpp"
#include "runtime/dry_run/task_graph.hpp"
#include "tools/cli/command.hpp"

namespace triga::cli {

/// Collective. Ends the dry run of a solver that reported `rehearsed`, and gives what `--dry-run` prints.
Report predict_run(Runtime& runtime, const Command& solver, const Report& rehearsed);

/// What is expected of one rank.
Json describe_forecast(const TaskGraph& graph, const perfmodels::Forecast& forecast);

/// From the above, for every rank. `adjective` says where the figures come from.
Report report_forecasts(const Command& solver, const Report& rehearsed, std::span<const Json> ranks,
                        const std::string& adjective);

}  // namespace triga::cli
