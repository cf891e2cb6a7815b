#pragma once

#include <string>
#include <vector>

#include "tools/cli/command.hpp"

namespace triga::cli {

/// A finished command, with what the runtime saw of it.
struct Run {
  std::string command;
  std::string scheduler;
  Report report;
  std::vector<RankStatistics> ranks;
  double total_seconds = 0;
  /// Null unless the run was recorded.
  Json analysis;
};

/// JSON has no infinity, so that becomes the string "inf" or "-inf".
Json json_number(double number);

Json to_json(const Run& run);
std::string as_json(const Run& run);
std::string as_text(const Run& run);

}  // namespace triga::cli
